// Puts a wrapper around each allocator or, failing that, breakpoints. At those the tracer does what
// the stubs would have done.
#include <string.h>

#include "base/text.h"
#include "heap/collector.h"
#include "symbols/module.h"

static struct space_log *space_log_of(const struct heap *heap, const struct heap_thread *state)
{
    return heap->profile ? state->space->log : NULL;
}

static void on_entry(struct hook *hook, struct thread *thread)
{
    struct heap *heap = hook->context;
    struct heap_thread *state = heap_thread_of(heap, thread);
    struct stub_frame *frame = NEW(struct stub_frame);
    *frame = probe_frame(thread);
    merge_logs(heap);
    heap_enter(state->log, space_log_of(heap, state), frame,
               ((struct allocator_hook *)hook)->allocator);
    probe_await_return(thread, hook, frame);
}

static void on_return(struct hook *hook, struct thread *thread, void *call, bool returned)
{
    struct heap *heap = hook->context;
    struct heap_thread *state = heap_thread_of(heap, thread);
    struct thread_log *log = state->log;
    struct stub_frame *frame = call;
    enum allocator allocator = ((struct allocator_hook *)hook)->allocator;
    uint64_t result = returned ? probe_frame(thread).result : 0, block = 0;
    if (allocator != ALLOCATOR_POSIX_MEMALIGN)
        block = allocator == ALLOCATOR_FREE ? 0 : result;
    else if (returned && (int)result == 0)
        thread_read(thread, frame->arguments[0], &block, sizeof block);

    bool has_stack = block && heap->profile && wants_stack(log, frame);
    if (has_stack) {
        ask_for_stack(log, frame);
        stacks_answer(heap, thread);
    }
    merge_logs(heap);
    heap_leave(log, space_log_of(heap, state), frame, allocator, block, has_stack);
    free(frame);
}

struct search {
    struct heap *heap;
    struct thread *thread;
    const struct image *image;
    struct map found; // addresses, since allocators have aliases
};

static void consider(void *context, const struct named_function *function)
{
    struct search *search = context;
    struct heap *heap = search->heap;
    enum allocator allocator = allocator_of_symbol(function->name);
    if (!allocator || map_slot(&search->found, function->address, 0)->number++)
        return;
    struct allocator_hook *hook = &heap->hooks[allocator];
    *hook = (struct allocator_hook){{on_entry, on_return, heap}, allocator};
    struct heap_space *space = heap_thread_of(heap, search->thread)->space;
    bool wrapped = !function->indirect && probe_wrap(&heap->client, search->thread,
                                                     search->image->bias + function->address,
                                                     heap_before, heap_after, allocator);
    if (wrapped || probe_add_function(search->thread, search->image, function, &hook->hook))
        space->has_allocator = heap->measured = true;
}

// LLVM's unwinder could not take a bad_alloc through a wrapper. Its operators only call malloc.
static bool is_llvm_library(const struct module *module)
{
    return starts_with(basename(module->path), "libc++");
}

void watch_image(struct heap *heap, struct thread *thread, const struct image *image)
{
    if (is_llvm_library(image->module))
        return;
    struct search search = {.heap = heap, .thread = thread, .image = image};
    functions_each(image->module, consider, &search);
    map_free(&search.found);
}
