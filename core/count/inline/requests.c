// A thread that needs the tracer first spins on a request in its lane, and only then traps. While
// the tracer is awake it listens to the lanes that last needed it, which saves most stops.
#include "count/inline/feed.h"

// In turns of some 15 to 50 ns.
enum { PATIENCE = 1 << 10, PATIENCE_WHILE_SIMULATING = 1 << 13, PATIENCE_WHEN_HEARD = 1 << 16 };

static struct listeners *listeners_of(struct counter *counter)
{
    if (!counter->engine_state)
        counter->engine_state = NEW(struct listeners);
    return counter->engine_state;
}

static void set_patience(struct lane *lane, uint32_t turns)
{
    atomic_store_explicit(&lane->memory->patience, turns, memory_order_relaxed);
}

// The tracer looks for requests less often while it simulates.
static uint32_t usual_patience(const struct lane *lane)
{
    return lane->thread->sim ? PATIENCE_WHILE_SIMULATING : PATIENCE;
}

static void stop_listening(struct lane **slot)
{
    if (*slot)
        set_patience(*slot, 0);
    *slot = NULL;
}

static struct lane **slot_of(const struct lane *lane)
{
    struct listeners *listeners = listeners_of(lane->cache->counter);
    for (size_t index = 0; index < COUNT_OF(listeners->lanes); index++)
        if (listeners->lanes[index] == lane)
            return &listeners->lanes[index];
    return NULL;
}

// Without /proc/PID/mem, the memory of a running thread cannot be read.
void requests_listen(struct lane *lane)
{
    struct listeners *listeners = listeners_of(lane->cache->counter);
    if (!listeners->polled || lane->thread->thread->space->memory < 0 || slot_of(lane))
        return;
    struct lane **slot = &listeners->lanes[listeners->next++ % COUNT_OF(listeners->lanes)];
    stop_listening(slot);
    *slot = lane;
    set_patience(lane, usual_patience(lane));
}

void requests_ignore(struct lane *lane)
{
    struct lane **slot = slot_of(lane);
    if (slot)
        stop_listening(slot);
}

// With regions, the feed must not be read ahead of the log.
static bool read_while_running(struct lane *lane)
{
    bool logged = lane_read_log(lane, false);
    return (!is_traced(lane->cache) && feed_read(lane, false)) || logged;
}

static void make_room(struct lane *lane, bool stopped)
{
    lane_read_log(lane, stopped || (is_traced(lane->cache) && lane->thread->sim));
    feed_read(lane, stopped);
}

bool requests_serve(struct lane *lane, bool stopped)
{
    struct lane_memory *memory = lane->memory;
    uint32_t request = atomic_load_explicit(&memory->request, memory_order_acquire);
    struct client client = {lane->cache, lane->thread->thread, stopped};
    if (request == REQUEST_LINK && memory->site - LINK_SITE < lane->cache->waiting.count)
        memory->answer =
            translate_link(client, lane->cache->waiting.items[memory->site - LINK_SITE]).address;
    else if (request == REQUEST_LOOKUP && memory->site < lane->cache->sites.count)
        memory->answer = translate_pad(client, memory->site, memory->target).address;
    else if (request == REQUEST_ROOM)
        make_room(lane, stopped);
    else
        return !request;
    if (!memory->answer)
        return false;
    atomic_store_explicit(&memory->request, 0, memory_order_release);
    return true;
}

bool requests_poll(struct counter *counter)
{
    struct listeners *listeners = listeners_of(counter);
    listeners->polled = true;
    bool worked = false;
    for (size_t index = 0; index < COUNT_OF(listeners->lanes); index++) {
        struct lane *lane = listeners->lanes[index];
        if (!lane)
            continue;
        if (!atomic_load_explicit(&lane->memory->request, memory_order_relaxed)) {
            worked |= read_while_running(lane);
            continue;
        }
        worked = true;
        set_patience(lane, PATIENCE_WHEN_HEARD);
        if (requests_serve(lane, false))
            set_patience(lane, usual_patience(lane));
        else
            stop_listening(&listeners->lanes[index]);
    }
    return worked;
}

void requests_before_sleep(struct counter *counter)
{
    struct listeners *listeners = listeners_of(counter);
    for (size_t index = 0; index < COUNT_OF(listeners->lanes); index++)
        stop_listening(&listeners->lanes[index]);
}
