// The probes' side of the event loop.
#include "probe/probed.h"
#include "tracee/handover.h"

enum { CACHE_LINE = 64 };

struct probes *probes_new(struct modules *modules)
{
    struct probes *probes = NEW(struct probes);
    probes->modules = modules;
    return probes;
}

void probes_add_client(struct probes *probes, struct probe_client *client)
{
    CHECK(probes->clients.count < CLIENT_LIMIT);
    client->index = (int)probes->clients.count;
    VEC_PUSH(&probes->clients, client);
    if (!client->memory_size)
        return;
    client->memory_offset = (probes->memory_size / CACHE_LINE + 1) * CACHE_LINE;
    probes->memory_size = client->memory_offset + client->memory_size;
}

void **probe_thread_data(const struct probe_client *client, struct thread *thread)
{
    return &probed(thread)->data[client->index];
}

void **probe_space_data(const struct probe_client *client, struct thread *thread)
{
    return &space_of(thread)->data[client->index];
}

struct stub_frame probe_frame(struct thread *thread)
{
    return detour_frame(thread);
}

void probes_expect_returns(struct probes *probes)
{
    probes->expects_returns = true;
}

void probes_carry(struct probes *probes, struct collector_hooks *passenger)
{
    probes->passenger = passenger;
}

static void tell(struct probes *probes, const struct event *event)
{
    int64_t shortest = probes->passenger ? probes->passenger->tick_ns : 0;
    for (size_t index = 0, count = probes->clients.count; index < count; index++) {
        struct probe_client *client =
            probes->clients.items[event->kind == EVENT_GONE ? count - 1 - index : index];
        if (client->event)
            client->event(client->context, event);
        if (client->tick_ns && (!shortest || client->tick_ns < shortest))
            shortest = client->tick_ns;
    }
    probes->hooks.tick_ns = shortest;
}

static void inherit(struct thread *child, const struct probed_space *parent)
{
    struct probed_space *space = space_of(child);
    VEC_EACH (image, &parent->images)
        VEC_PUSH(&space->images, *image);
    VEC_EACH (room, &parent->rooms)
        VEC_PUSH(&space->rooms, *room);
    VEC_EACH (exit, &parent->exits)
        VEC_PUSH(&space->exits, *exit);
    MAP_EACH (entry, &parent->patched)
        *map_slot(&space->patched, entry->key, 0) = entry->value;
    space->stubs = parent->stubs;
    space->released = parent->released;
    breakpoints_inherit(child, parent);
}

static void start_thread(struct probes *probes, struct thread *thread, struct thread *creator)
{
    thread->data = NEW(struct probed_thread);
    if (!thread->space->data) {
        thread->space->data = NEW(struct probed_space);
        space_of(thread)->probes = probes;
        bool traces_calls = creator ? space_of(creator)->usual_resume == RESUME_TO_SYSCALL
                                    : handover_is_likely(thread);
        // A sampler that interrupts calls has to know what they were.
        traces_calls |= signal_stops_forget_calls && probes->passenger && probes->passenger->recall;
        space_of(thread)->usual_resume = traces_calls ? RESUME_TO_SYSCALL : RESUME_RUN;
        if (creator)
            inherit(thread, space_of(creator));
        if (probes->memory_size && !thread->space->foreign && (!creator || space_of(thread)->stubs))
            thread_memory_open_space(thread);
    }
    thread->resume = space_of(thread)->usual_resume;
    thread_memory_give(thread);
}

static void free_space(struct probed_space *space)
{
    breakpoints_forget(space, 0, UINT64_MAX);
    thread_memory_close_space(space);
    map_free(&space->breakpoints);
    map_free(&space->patched);
    map_free(&space->wrappers);
    map_free(&space->awaited);
    VEC_FREE(&space->images);
    VEC_FREE(&space->rooms);
    VEC_FREE(&space->exits);
    free(space);
}

static void end_thread(struct probes *probes, const struct event *event)
{
    struct thread *thread = event->thread;
    returns_abandon_all(thread);
    tell(probes, event);
    thread_memory_take_back(thread);
    VEC_FREE(&probed(thread)->calls);
    free(thread->data);
    thread->data = NULL;
    if (thread->space->users == 1) {
        free_space(space_of(thread));
        thread->space->data = NULL;
    }
}

// Other threads may be half way through a detour, so those stay, and only stop calling stubs. A
// child of vfork leaves everything to its parent.
static void release(struct thread *thread)
{
    if (!space_of(thread)->released && thread->space->users <= thread->process->threads) {
        space_of(thread)->released = true;
        stubs_turn_off(thread);
        breakpoints_lift(thread);
    }
    thread->detach = true;
}

static void handle_event(struct probes *probes, const struct event *event)
{
    struct thread *thread = event->thread;
    if (probes->passenger)
        probes->passenger->handle(probes->passenger->collector, event);
    if (!thread)
        return tell(probes, event);
    if (event->kind == EVENT_EXEC || event->kind == EVENT_BORN)
        start_thread(probes, thread, event->creator);
    if (!thread->data)
        return;

    switch (event->kind) {
    case EVENT_GONE:
        return end_thread(probes, event);
    case EVENT_SYSCALL_ENTRY:
    case EVENT_SYSCALL_EXIT:
        return images_on_syscall(thread, event->kind == EVENT_SYSCALL_ENTRY);
    case EVENT_SIGNAL:
        if (breakpoints_on_signal(thread, &event->signal))
            return;
        break;
    case EVENT_RELEASE:
        release(thread);
        break;
    default:
        break;
    }
    tell(probes, event);
    if (event->kind == EVENT_EXEC && !thread->space->foreign)
        images_on_exec(thread);
}

static void handle(void *collector, const struct event *event)
{
    struct probes *probes = collector;
    struct thread *waiting = event->creator ? event->creator : event->thread;
    uint64_t clock = stub_clock();
    handle_event(probes, event);
    VEC_EACH (client, &probes->clients)
        if ((*client)->resumed && waiting && waiting->data)
            (*client)->resumed((*client)->context, waiting, clock);
}

// The registers' account has to do: nothing here notes when a call begins.
static void recall(struct thread *thread, struct syscall *call, int64_t *began_ns)
{
    (void)thread, (void)call, (void)began_ns;
}

static void launched(void *collector, struct child *child)
{
    const struct collector_hooks *passenger = ((struct probes *)collector)->passenger;
    if (passenger && passenger->launched)
        passenger->launched(passenger->collector, child);
}

void probes_run(struct probes *probes, const struct launch *launch, struct profile *profile,
                row_id run, struct outcome *outcome)
{
    probes->hooks = (struct collector_hooks){
        .handle = handle,
        .collector = probes,
        .launched = launched,
        .recall =
            probes->passenger && probes->passenger->recall ? probes->passenger->recall : recall};
    tracee_run(launch, &probes->hooks, profile, run, outcome);
    MAP_EACH (entry, &probes->choices)
        free(entry->value.pointer);
    map_free(&probes->choices);
    VEC_FREE(&probes->clients);
    free(probes);
}
