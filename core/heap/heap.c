// The lives of threads and address spaces.
#include <sys/mman.h>
#include <sys/param.h>

#include "heap/collector.h"

// The rings are emptied while the program runs, so that it need not wait for room.
enum { SHORTEST_TICK_NS = 100 * NS_PER_US, LONGEST_TICK_NS = 10 * NS_PER_MS };

static void add_note(struct heap *heap, const struct thread *thread, const char *problem)
{
    if (!heap->profile)
        return;
    text_id path = PROFILE_ROW(heap->profile, processes, thread->process->row)->path;
    char *text =
        format_text("%s %s", path ? profile_text(heap->profile, path).bytes : "A program", problem);
    text_id known = profile_add_text(heap->profile, text);
    if (!map_slot(&heap->noted, known, 0)->number++)
        profile_add_note(heap->profile, "heap unseen", text);
    free(text);
}

static void explain_lack_of_allocator(struct heap *heap, struct thread *thread)
{
    struct heap_space *space = heap_thread_of(heap, thread)->space;
    add_note(heap, thread,
             thread->space->foreign ? "is a 32-bit program."
             : space->is_read_only  ? "cannot be probed: this machine forbids writing to its code."
                                    : "has no function named malloc. If it is static, it must not "
                                      "be stripped.");
}

// For a log that is not shared. Most of it is never touched.
static void *map_pages(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        fail("out of memory.");
    return pages;
}

static struct heap_space *add_space(struct heap *heap, struct thread *thread,
                                    struct thread *creator)
{
    struct heap_space *space = NEW(struct heap_space);
    if (heap->profile &&
        !(space->log = probe_share(thread, sizeof *space->log, &space->remote_log)))
        space->log = map_pages(sizeof *space->log);
    if (space->log)
        space->log->salt = ++heap->salts * GOLDEN_RATIO;
    if (creator) {
        const struct heap_space *parent = heap_thread_of(heap, creator)->space;
        code_map_copy(&space->code, &parent->code);
        space->has_allocator = parent->has_allocator;
        space->has_new_code = parent->has_new_code;
        space->is_read_only = parent->is_read_only;
        if (parent->remote_log && !space->remote_log && !thread->vanished)
            add_note(heap, thread, "forked a child that may not share memory with luacpi.");
    } else {
        space->is_read_only = !thread_can_write_code(thread);
    }
    VEC_PUSH(&heap->spaces, space);
    return space;
}

static void add_thread(struct heap *heap, struct thread *thread, struct thread *creator)
{
    void **space = probe_space_data(&heap->client, thread);
    if (!*space)
        *space = add_space(heap, thread, creator);
    struct heap_thread *state = *probe_thread_data(&heap->client, thread) = NEW(struct heap_thread);
    *state = (struct heap_thread){
        .space = *space, .row = thread->row, .log = probe_memory(&heap->client, thread)};
    state->owns_log = !state->log;
    if (state->owns_log)
        state->log = map_pages(sizeof *state->log);
    state->log->space = (struct space_log *)state->space->remote_log;
    VEC_PUSH(&state->space->threads, state);
    if (heap->profile)
        state->space->log->has_threads |= state->space->threads.count > 1;
}

static void remove_space(struct heap *heap, struct heap_space *space, enum fate fate)
{
    ledger_advance(&heap->ledger, stub_clock());
    blocks_free(&space->blocks, &heap->ledger, fate);
    VEC_REMOVE(&heap->spaces, space);
    if (!space->remote_log && space->log)
        munmap(space->log, sizeof *space->log);
    code_map_free(&space->code);
    map_free(&space->taught);
    VEC_FREE(&space->steps);
    VEC_FREE(&space->threads);
    VEC_FREE(&space->pending);
    free(space);
}

// What a program holds when it executes another is no leak, nor is what a daemon holds when luacpi
// leaves it. The first process is left only to its own leak checker, or to a debugger.
static void remove_thread(struct heap *heap, struct thread *thread)
{
    struct heap_thread *state = heap_thread_of(heap, thread);
    struct heap_space *space = state->space;
    bool is_child =
        heap->profile && PROFILE_ROW(heap->profile, processes, thread->process->row)->parent;
    enum fate fate = thread->in_exec || (thread->detach && is_child) ? DISCARDED : LEAKED;
    merge_logs(heap);
    ledger_remove(&heap->ledger, state->lifted, fate);
    VEC_REMOVE(&space->threads, state);
    if (!space->threads.count && !space->has_allocator && !thread->detach)
        explain_lack_of_allocator(heap, thread);
    if (!space->threads.count)
        remove_space(heap, space, fate);
    if (state->owns_log)
        munmap(state->log, sizeof *state->log);
    map_free(&state->accounts);
    free(state);
}

static void pace(struct heap *heap, size_t records)
{
    int64_t tick = heap->client.tick_ns;
    tick = records > RECORD_RING / 8 ? tick / 4 : records < RECORD_RING / 32 ? tick * 2 : tick;
    heap->client.tick_ns = MIN(MAX(tick, SHORTEST_TICK_NS), LONGEST_TICK_NS);
}

static void on_event(void *context, const struct event *event)
{
    struct heap *heap = context;
    if (event->kind == EVENT_EXEC || event->kind == EVENT_BORN)
        add_thread(heap, event->thread, event->creator);
    else if (event->kind == EVENT_GONE)
        remove_thread(heap, event->thread);
    else if (event->kind == EVENT_TICK && heap->profile)
        pace(heap, merge_logs(heap));
}

static void on_question(void *context, struct thread *thread)
{
    struct heap *heap = context;
    if (heap_thread_of(heap, thread)->log->question.return_address)
        stacks_answer(heap, thread);
    else
        pace(heap, merge_logs(heap));
}

static void on_load(void *context, struct thread *thread, const struct image *image)
{
    struct heap *heap = context;
    struct heap_space *space = heap_thread_of(heap, thread)->space;
    watch_image(heap, thread, image);
    space->has_new_code = true;
}

static void on_unload(void *context, struct thread *thread, const struct image *image)
{
    struct heap *heap = context;
    merge_logs(heap);
    if (heap->profile)
        stacks_forget(heap, heap_thread_of(heap, thread)->space, image);
}

struct heap *heap_attach(struct probes *probes, struct modules *modules, struct profile *profile,
                         row_id run)
{
    struct heap *heap = NEW(struct heap);
    heap->client = (struct probe_client){.context = heap,
                                         .loaded = on_load,
                                         .unloaded = on_unload,
                                         .event = on_event,
                                         .asked = on_question,
                                         .tick_ns = profile ? SHORTEST_TICK_NS : 0,
                                         .memory_size = sizeof(struct thread_log),
                                         .wraps = true};
    heap->modules = modules;
    heap->profile = profile;
    heap->run = run;
    heap->start = instant_now();
    heap->ledger.started = heap->start.clock;
    probes_add_client(probes, &heap->client);
    return heap;
}

void heap_finish(struct heap *heap)
{
    if (heap->profile && heap->measured)
        ledger_close(&heap->ledger, heap->profile, heap->run,
                     ns_per_tick(heap->start, instant_now()));
    VEC_FREE(&heap->spaces);
    map_free(&heap->accounts);
    map_free(&heap->noted);
    stacks_free(heap);
    free(heap);
}

const struct probe_client *heap_client(const struct heap *heap)
{
    return &heap->client;
}

struct heap_thread_state *heap_thread_state(struct heap *heap, struct thread *thread)
{
    return &heap_thread_of(heap, thread)->log->state;
}

bool heap_is_measured(const struct heap *heap)
{
    return heap->measured;
}
