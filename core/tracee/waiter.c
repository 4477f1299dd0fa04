#include "tracee/waiter.h"

#include <sys/param.h>

#include "base/clock.h"

enum {
    STOPS_PER_TURN = 4,
    SLOW_YIELD_NS = 500 * NS_PER_US,
    CROWDED_FACTOR = 8,
    LONGEST_CROWDED_NS = 100 * NS_PER_MS,
};

struct waiter waiter_new(const struct family *family, struct collector_hooks *hooks)
{
    cpu_set_t cpus;
    bool has_spare_cpu = sched_getaffinity(0, sizeof cpus, &cpus) < 0 || CPU_COUNT(&cpus) > 1;
    return (struct waiter){.family = family, .hooks = hooks, .has_spare_cpu = has_spare_cpu};
}

// The kernel reports stops in a fixed order, so two busy threads could starve a third.
static struct stop stop_in_turn(struct waiter *waiter)
{
    const struct map *threads = &waiter->family->threads;
    if (waiter->family->thread_count < 2 || ++waiter->stops % STOPS_PER_TURN)
        return (struct stop){STOP_NONE, 0};
    struct map_entry *next = map_next(threads, threads->entries + waiter->turn % threads->capacity);
    waiter->turn = next ? next - threads->entries + 1 : 0;
    struct stop stop = next ? stop_peek((pid_t)next->key) : (struct stop){STOP_NONE, 0};
    return stop.kind == STOP_ENDED ? (struct stop){STOP_NONE, 0} : stop;
}

// A tracer that has yielded waits for a whole time slice where CPUs are scarce, whereas one that
// sleeps is woken at once. So a slow yield puts an end to staying awake, for a while.
static void yield(struct waiter *waiter)
{
    int64_t before = now_ns();
    sched_yield(); // the program may be waiting for this very CPU
    int64_t after = now_ns();
    if (after - before > SLOW_YIELD_NS)
        waiter->crowded_until_ns =
            after + MIN((after - before) * CROWDED_FACTOR, LONGEST_CROWDED_NS);
}

static struct stop stop_while_awake(struct waiter *waiter, int64_t deadline)
{
    struct collector_hooks *hooks = waiter->hooks;
    for (int64_t now = now_ns(), until = now + hooks->awake_ns; now < until; now = now_ns()) {
        bool worked = hooks->poll(hooks->collector);
        struct stop stop = stop_peek(ANY_THREAD);
        if (stop.kind != STOP_NONE || now >= deadline)
            return stop;
        if (worked)
            until = now_ns() + hooks->awake_ns;
        else if (now < waiter->crowded_until_ns)
            break;
        else
            yield(waiter);
    }
    hooks->before_sleep(hooks->collector);
    return (struct stop){STOP_NONE, 0};
}

struct stop waiter_next_stop(struct waiter *waiter, int64_t deadline)
{
    struct stop stop = stop_in_turn(waiter);
    if (stop.kind == STOP_NONE && waiter->hooks->awake_ns && waiter->has_spare_cpu)
        stop = stop_while_awake(waiter, deadline);
    return stop.kind == STOP_NONE ? stop_await(ANY_THREAD, deadline) : stop;
}
