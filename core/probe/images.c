// The modules of an address space. The dynamic loader calls _dl_debug_state, for debuggers, before
// and after it changes them. By the second call it may have run resolvers, so in between its system
// calls are traced: once it closes a file, that file is mapped, and none of its code has run.
#include <sys/mman.h>
#include <sys/syscall.h>

#include "probe/probed.h"
#include "symbols/module.h"

// musl calls only afterwards, so tracing also ends after this many calls that load nothing.
enum { MOST_TRACED_CALLS = 500 };

const struct image *probe_image_at(struct thread *thread, remote_address address)
{
    VEC_EACH (image, &space_of(thread)->images)
        if (address >= image->start && address < image->end)
            return image;
    return NULL;
}

static void on_loader(struct hook *hook, struct thread *thread);
static struct hook loader_hook = {.hit = on_loader};

static void load(struct thread *thread, const struct image *image)
{
    detours_on_load(thread, image);
    VEC_EACH (client, &space_of(thread)->probes->clients)
        if ((*client)->loaded)
            (*client)->loaded((*client)->context, thread, image);
    returns_on_load(thread, image);
    uint64_t address = function_with_symbol(image->module, "_dl_debug_state");
    if (address)
        probe_add(thread, image->bias + address, &loader_hook);
}

static void unload(struct thread *thread, const struct image *image)
{
    struct probed_space *space = space_of(thread);
    VEC_EACH (client, &space->probes->clients)
        if ((*client)->unloaded)
            (*client)->unloaded((*client)->context, thread, image);
    returns_on_unload(space, image);
    breakpoints_forget(space, image->start, image->end);
}

// A breakpoint in a shared mapping would reach the file.
static bool holds_code(const struct mapping *mapping)
{
    return mapping && mapping->protection & PROT_EXEC && !mapping->shared && mapping->path[0];
}

static void drop_unmapped(struct thread *thread, const mapping_list *mappings)
{
    struct probed_space *space = space_of(thread);
    size_t kept = 0;
    VEC_EACH (image, &space->images) {
        if (mappings_find(mappings, image->start))
            space->images.items[kept++] = *image;
        else
            unload(thread, image);
    }
    space->images.count = kept;
}

// Returns whether there is a new image.
static bool refresh(struct thread *thread)
{
    struct probed_space *space = space_of(thread);
    mapping_list mappings = {0};
    thread_read_mappings(thread, &mappings);
    if (mappings.count)
        drop_unmapped(thread, &mappings);
    size_t known = space->images.count;
    VEC_EACH (mapping, &mappings) {
        if (!holds_code(mapping) || probe_image_at(thread, mapping->start))
            continue;
        struct place place = modules_locate(space->probes->modules, thread->tid, mapping);
        struct image image = {place.module, mapping->start - place.address, mapping->start,
                              mapping->end};
        struct image *last = space->images.count > known ? &VEC_LAST(&space->images) : NULL;
        if (last && last->module == image.module && last->bias == image.bias)
            last->end = image.end;
        else if (place.module->file)
            VEC_PUSH(&space->images, image);
    }
    mappings_free(&mappings);
    for (size_t index = known; index < space->images.count; index++)
        load(thread, &space->images.items[index]);
    return space->images.count > known;
}

static void trace_calls(struct thread *thread, int count)
{
    probed(thread)->calls_to_trace = count;
    thread->resume = count ? RESUME_TO_SYSCALL : space_of(thread)->usual_resume;
}

// By the first call for a dlopen, the library itself is mapped, but not those that it needs.
static void on_loader(struct hook *hook, struct thread *thread)
{
    (void)hook;
    refresh(thread);
    trace_calls(thread, probed(thread)->calls_to_trace ? 0 : MOST_TRACED_CALLS);
}

void images_on_exec(struct thread *thread)
{
    refresh(thread);
}

void images_on_syscall(struct thread *thread, bool entry)
{
    struct probed_thread *state = probed(thread);
    if (entry) {
        state->traced_call = syscall_in_progress(thread_registers(thread)).number;
        return;
    }
    if (!state->calls_to_trace)
        return;
    bool loaded = state->traced_call == SYS_close && refresh(thread);
    trace_calls(thread, loaded ? MOST_TRACED_CALLS : state->calls_to_trace - 1);
}

static void on_choosing(struct hook *hook, struct thread *thread)
{
    probe_await_return(thread, hook, NULL);
}

static void on_chosen(struct hook *hook, struct thread *thread, void *call, bool returned)
{
    (void)call;
    if (returned)
        probe_add(thread, detour_frame(thread).result, hook->context);
}

bool probe_add_function(struct thread *thread, const struct image *image,
                        const struct named_function *function, struct hook *hook)
{
    if (function->indirect) {
        union map_value *slot = map_slot(&space_of(thread)->probes->choices, (uintptr_t)hook, 0);
        if (!slot->pointer)
            *(struct hook *)(slot->pointer = NEW(struct hook)) =
                (struct hook){on_choosing, on_chosen, hook};
        hook = slot->pointer;
    }
    return probe_add(thread, image->bias + function->address, hook);
}
