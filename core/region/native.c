#include "region/native.h"

#include <string.h>

#include "probe/stop_cost.h"
#include "probe/stub_clock.h"
#include "sample/thread_times.h"

enum { QUICKEST_FAULT_NS = 100 }; // well below what any processor takes

struct watched_thread {
    struct thread *thread;
    struct stopwatch *watch;
    bool shared; // `watch` is the memory of its stubs
    struct counters counters;
    VEC(struct counter_reading) starts; // by region, then by counter
    bool coming_back, came_back;        // straight to an entry, to show what a stop costs
    uint64_t resumed_at;
};

struct watched_region {
    int64_t stopped_passes;
    int open; // of those
    bool given_up;
};

struct boundary_hook {
    struct hook hook;
    struct native *native;
    struct boundary boundary;
};

struct native {
    struct native_plan plan;
    struct probe_client client;
    struct instant start;
    struct pool pool;
    struct map hooks; // by boundary
    VEC(struct watched_thread *) threads;
    struct watched_region regions[REGION_LIMIT];
    struct counters of_all_threads;
    struct heap_figures of_ended_threads;
    struct stop_cost stop_cost;
    uint64_t sum_of_stop_costs; // as they stood after each measurement
};

// What the tracer reads when a thread stops at a boundary.
struct stop {
    struct native *native;
    struct watched_thread *watched;
    row_id region;
    uint64_t passes_before;
    struct reading now;
    struct counter_reading counts[COUNTER_LIMIT_PER_RUN];
};

static size_t counter_count(const struct native *native)
{
    return native->plan.counters ? native->plan.counters->count : 0;
}

static struct counter_reading *starts_of(const struct native *native,
                                         struct watched_thread *watched, row_id region)
{
    size_t count = counter_count(native);
    while (watched->starts.count <= region * count)
        VEC_PUSH(&watched->starts, (struct counter_reading){0});
    return &watched->starts.items[(region - 1) * count];
}

// Laps have events only in a run whose every boundary is a stop, and `counts` are from there.
static void hand_on_laps(struct native *native, struct watched_thread *watched,
                         const struct counter_reading *counts)
{
    struct stopwatch *watch = watched->watch;
    uint64_t written = atomic_load_explicit(&watch->written, memory_order_acquire);
    for (uint64_t next = watch->read; next < written && written - next <= LAP_RING; next++) {
        struct lap lap = watch->laps[next % LAP_RING];
        if (!lap.region || lap.region > native->plan.regions->names.count)
            continue; // the program has written over it
        struct event_count events[COUNTER_LIMIT_PER_RUN];
        for (size_t index = 0; counts && index < counter_count(native); index++)
            events[index] =
                counters_between(starts_of(native, watched, lap.region)[index], counts[index]);
        native->plan.on_pass(native->plan.context,
                             &(struct native_pass){&lap, watched->thread, events});
    }
    atomic_store_explicit(&watch->read, written, memory_order_release);
}

static void add_figures(struct heap_figures *sum, struct heap *heap, struct thread *thread)
{
    const struct heap_thread_state *state = heap_thread_state(heap, thread);
    sum->allocations += state->figures.allocations;
    sum->allocated_bytes += state->figures.allocated_bytes;
    sum->frees += state->figures.frees;
}

static struct heap_figures read_heap(const struct native *native, struct thread *thread)
{
    bool all = native->plan.regions->all_threads;
    struct heap_figures sum = all ? native->of_ended_threads : (struct heap_figures){0};
    if (native->plan.heap && !all)
        add_figures(&sum, native->plan.heap, thread);
    if (native->plan.heap && all)
        VEC_EACH (other, &native->threads)
            add_figures(&sum, native->plan.heap, (*other)->thread);
    return sum;
}

static uint64_t read_faults(const struct native *native, const struct thread *thread)
{
    bool all = native->plan.regions->all_threads;
    int64_t faults =
        native->plan.reads_faults ? task_faults(thread->process->pid, all ? 0 : thread->tid) : -1;
    return faults < 0 ? FAULTS_UNKNOWN : (uint64_t)faults;
}

static struct stop begin_stop(struct native *native, struct thread *thread, row_id region)
{
    uint64_t clock = stub_clock();
    struct watched_thread *watched = *probe_thread_data(&native->client, thread);
    struct stop stop = {native, watched, region, watched->watch->regions[region - 1].passes,
                        .now = {clock, clock - watched->watch->stolen, read_faults(native, thread),
                                read_heap(native, thread)}};
    bool all = native->plan.regions->all_threads;
    if (counter_count(native) && !all && !watched->counters.count)
        counters_open(&watched->counters, native->plan.counters, thread->tid, ONE_THREAD);
    counters_read(all ? &native->of_all_threads : &watched->counters, stop.counts);
    hand_on_laps(native, watched, NULL);
    native->regions[region - 1].open -= watched->watch->regions[region - 1].nesting.open;
    return stop;
}

static bool is_any_region_open(const struct native *native)
{
    VEC_EACH (watched, &native->threads)
        if ((*watched)->watch->open_regions)
            return true;
    return false;
}

static void narrow_heap(struct native *native, struct watched_thread *watched)
{
    const struct region_set *regions = native->plan.regions;
    if (!native->plan.heap || !regions->narrows)
        return;
    if (!regions->all_threads) {
        heap_thread_state(native->plan.heap, watched->thread)->outside =
            !watched->watch->open_regions;
        return;
    }
    bool outside = !is_any_region_open(native);
    VEC_EACH (other, &native->threads)
        heap_thread_state(native->plan.heap, (*other)->thread)->outside = outside;
}

static void end_stop(struct stop *stop)
{
    struct native *native = stop->native;
    struct stopwatch *watch = stop->watched->watch;
    const struct region_watch *own = &watch->regions[stop->region - 1];
    struct watched_region *region = &native->regions[stop->region - 1];
    hand_on_laps(native, stop->watched, stop->counts);
    region->open += own->nesting.open;
    if (own->passes != stop->passes_before) {
        region->stopped_passes++;
        memcpy(starts_of(native, stop->watched, stop->region), stop->counts,
               counter_count(native) * sizeof *stop->counts);
    }
    narrow_heap(native, stop->watched);
}

// A stub that has asked for the stop accounts for it.
static void on_resumed(void *context, struct thread *thread, uint64_t clock)
{
    struct native *native = context;
    struct watched_thread *watched = *probe_thread_data(&native->client, thread);
    if (watched->came_back) {
        stop_cost_add(&native->stop_cost, clock - watched->resumed_at);
        native->sum_of_stop_costs += native->stop_cost.typical;
    }
    watched->came_back = false;
    watched->resumed_at = stub_clock();
    if (watched->watch->busy)
        return;
    watched->watch->faults_time = 0; // what is taken off is too rough to go by
    watched->watch->stolen += native->stop_cost.typical + (watched->resumed_at - clock);
}

static struct region_watch *region_watch_of(const struct boundary_hook *at, struct thread *thread)
{
    struct watched_thread *watched = *probe_thread_data(&at->native->client, thread);
    return &watched->watch->regions[at->boundary.region - 1];
}

// Once the region has had its share of stops, its probes go as they are hit.
static bool gives_up(struct boundary_hook *at, struct thread *thread)
{
    struct watched_region *region = &at->native->regions[at->boundary.region - 1];
    struct region_watch *own = region_watch_of(at, thread);
    bool unwanted = !region_set_applies(at->native->plan.regions, &at->boundary);
    if (!unwanted && (at->native->plan.every_pass || own->nesting.open ||
                      region->stopped_passes < STOPPED_PASS_LIMIT))
        return false;
    region->given_up |= !unwanted && at->boundary.kind != BOUNDARY_END;
    own->stride = 0;
    if (!region->open)
        probe_remove(thread, registers_pc(thread_registers(thread)), &at->hook);
    return true;
}

static void on_marker(struct hook *hook, struct thread *thread)
{
    struct boundary_hook *at = hook->context;
    if (gives_up(at, thread))
        return;
    struct stop stop = begin_stop(at->native, thread, at->boundary.region);
    stopwatch_mark(stop.watched->watch, marker_argument(&at->boundary), probe_frame(thread).sp,
                   &stop.now);
    end_stop(&stop);
}

// Recursion then runs at full speed, with the breakpoint lifted.
static bool recurses_alone(const struct native *native, row_id region)
{
    const struct region_name *name = &native->plan.regions->names.items[region - 1];
    return name->reentered && !name->has_many_threads;
}

// A pass that is timed starts with a stop that does nothing else.
static bool comes_back(struct boundary_hook *at, struct thread *thread)
{
    struct watched_thread *watched = *probe_thread_data(&at->native->client, thread);
    if (!at->native->plan.costs.stop || region_watch_of(at, thread)->nesting.open)
        return false;
    watched->came_back = watched->coming_back;
    watched->coming_back = !watched->coming_back;
    if (watched->coming_back)
        probe_hit_again(thread);
    return watched->coming_back;
}

static void on_entry(struct hook *hook, struct thread *thread)
{
    struct boundary_hook *at = hook->context;
    if (gives_up(at, thread) || comes_back(at, thread))
        return;
    struct stop stop = begin_stop(at->native, thread, at->boundary.region);
    if (!region_watch_of(at, thread)->nesting.open) {
        remote_address entry = registers_pc(thread_registers(thread));
        stopwatch_open(stop.watched->watch, stop.region, &stop.now);
        probe_await_return(thread, hook, (void *)entry);
        if (recurses_alone(at->native, stop.region))
            probe_remove(thread, entry, hook);
    }
    end_stop(&stop);
}

static void close_at_stop(struct native *native, struct thread *thread, row_id region)
{
    struct stop stop = begin_stop(native, thread, region);
    if (stop.watched->watch->regions[region - 1].nesting.open)
        stopwatch_close(stop.watched->watch, region, &stop.now, true);
    end_stop(&stop);
}

static void on_return(struct hook *hook, struct thread *thread, void *entry, bool returned)
{
    (void)returned;
    struct boundary_hook *at = hook->context;
    if (recurses_alone(at->native, at->boundary.region) && !thread->exiting)
        probe_add(thread, (remote_address)entry, hook);
    close_at_stop(at->native, thread, at->boundary.region);
}

// A marker's stack pointer is kept as a stub is given it, which is as if it were a function's
// entry.
static void on_unwound(void *context, struct thread *thread, remote_address sp)
{
    struct native *native = context;
    const struct region_set *regions = native->plan.regions;
    struct watched_thread *watched = *probe_thread_data(&native->client, thread);
    for (row_id region = 1; region <= regions->names.count; region++) {
        const struct nesting *nesting = &watched->watch->regions[region - 1].nesting;
        if (regions->names.items[region - 1].marked && nesting->open &&
            height_above(sp + CALL_PUSHES, nesting->sp) > 0)
            close_at_stop(native, thread, region);
    }
}

static struct hook *hook_for(struct native *native, const struct boundary *boundary)
{
    union map_value *slot = map_slot(&native->hooks, (uintptr_t)boundary, 0);
    if (!slot->pointer) {
        struct boundary_hook *at = slot->pointer = POOL_NEW(&native->pool, struct boundary_hook);
        *at = (struct boundary_hook){
            {boundary->kind == BOUNDARY_FUNCTION ? on_entry : on_marker, on_return, at},
            native,
            *boundary};
    }
    return slot->pointer;
}

// Calls cannot be numbered unseen if some of them are inside others.
static uint64_t stride_of(const struct native *native, row_id region)
{
    const struct region_set *regions = native->plan.regions;
    int64_t passes = PROFILE_ROW(regions->profile, regions, region)->passes;
    if (native->plan.every_pass || regions->names.items[region - 1].reentered ||
        passes <= STOPPED_PASS_LIMIT)
        return 1;
    return passes / (STOPPED_PASS_LIMIT / 2);
}

static bool add_function(struct native *native, struct thread *thread, const struct image *image,
                         const struct boundary *boundary)
{
    struct hook *hook = hook_for(native, boundary);
    row_id region = boundary->region;
    bool skips_most =
        stride_of(native, region) > 1 || (native->plan.regions->names.items[region - 1].reentered &&
                                          !recurses_alone(native, region));
    if (skips_most && !boundary->indirect &&
        probe_redirect(&native->client, thread, image->bias + boundary->address, stopwatch_at_entry,
                       region, hook))
        return true;
    struct named_function function = {.address = boundary->address, .indirect = boundary->indirect};
    return probe_add_function(thread, image, &function, hook);
}

static bool add_marker(struct native *native, struct thread *thread, const struct image *image,
                       const struct boundary *boundary)
{
    remote_address address = image->bias + boundary->address;
    return (!native->plan.stops_only &&
            probe_redirect(&native->client, thread, address, stopwatch_at_marker,
                           marker_argument(boundary), NULL)) ||
           probe_add(thread, address, hook_for(native, boundary));
}

static void on_loaded(void *context, struct thread *thread, const struct image *image)
{
    struct native *native = context;
    struct region_set *regions = native->plan.regions;
    VEC_EACH (boundary, region_set_boundaries(regions, image->module)) {
        bool is_function = boundary->kind == BOUNDARY_FUNCTION;
        if (!region_set_applies(regions, boundary) || (is_function && native->plan.markers_only))
            continue;
        if ((is_function ? add_function : add_marker)(native, thread, image, boundary) ||
            thread->vanished || regions->unprobed)
            continue;
        regions->unprobed = true;
        profile_add_note(regions->profile, "region",
                         "this machine refuses writing to the program's code, so native runs "
                         "cannot see where regions begin and end");
    }
}

static void start_thread(struct native *native, struct thread *thread)
{
    const struct native_plan *plan = &native->plan;
    struct watched_thread *watched = *probe_thread_data(&native->client, thread) =
        NEW(struct watched_thread);
    struct stopwatch *watch = probe_memory(&native->client, thread);
    *watched =
        (struct watched_thread){thread, watch ? watch : NEW(struct stopwatch), .shared = watch};
    VEC_PUSH(&native->threads, watched);
    watch = watched->watch;
    watch->gap = plan->costs.stub;
    watch->reads_faults = plan->reads_faults;
    watch->quickest_fault =
        (int64_t)(QUICKEST_FAULT_NS / ns_per_tick(native->start, instant_now()));
    watch->of_all_threads = plan->regions->all_threads;
    if (plan->heap && watched->shared) {
        watch->heap_offset =
            (int64_t)(heap_client(plan->heap)->memory_offset - native->client.memory_offset);
        watch->narrows_heap = plan->regions->narrows && !plan->regions->all_threads;
    }
    for (row_id region = 1; region <= plan->regions->names.count; region++)
        watch->regions[region - 1].stride = stride_of(native, region);
    narrow_heap(native, watched);
    if (plan->regions->all_threads && counter_count(native) && !native->of_all_threads.count)
        counters_open(&native->of_all_threads, plan->counters, thread->tid, WITH_DESCENDANTS);
}

static void close_open_passes(struct native *native, struct watched_thread *watched)
{
    for (row_id region = 1; region <= native->plan.regions->names.count; region++)
        if (watched->watch->regions[region - 1].nesting.open)
            close_at_stop(native, watched->thread, region);
    hand_on_laps(native, watched, NULL);
}

static void end_thread(struct native *native, struct watched_thread *watched)
{
    const struct native_plan *plan = &native->plan;
    close_open_passes(native, watched);
    for (row_id region = 1; plan->on_total && region <= plan->regions->names.count; region++)
        plan->on_total(plan->context, watched->thread, region,
                       native->regions[region - 1].given_up
                           ? -1
                           : (int64_t)watched->watch->regions[region - 1].passes);
    if (plan->heap)
        add_figures(&native->of_ended_threads, plan->heap, watched->thread);
    VEC_REMOVE(&native->threads, watched);
    counters_close(&watched->counters);
    VEC_FREE(&watched->starts);
    if (!watched->shared)
        free(watched->watch);
    free(watched);
}

static void on_event(void *context, const struct event *event)
{
    struct native *native = context;
    if (event->kind == EVENT_EXEC || event->kind == EVENT_BORN)
        start_thread(native, event->thread);
    else if (event->kind == EVENT_EXITING)
        close_open_passes(native, *probe_thread_data(&native->client, event->thread));
    else if (event->kind == EVENT_GONE)
        end_thread(native, *probe_thread_data(&native->client, event->thread));
}

static void on_asked(void *context, struct thread *thread)
{
    struct native *native = context;
    hand_on_laps(native, *probe_thread_data(&native->client, thread), NULL);
}

struct native *native_attach(struct probes *probes, const struct native_plan *plan)
{
    struct native *native = NEW(struct native);
    native->plan = *plan;
    native->start = instant_now();
    native->stop_cost.typical = plan->costs.stop;
    native->plan.stops_only |= plan->counters || (plan->heap && plan->regions->all_threads);
    native->client =
        (struct probe_client){.context = native,
                              .loaded = on_loaded,
                              .event = on_event,
                              .asked = on_asked,
                              .resumed = on_resumed,
                              .unwound = plan->regions->is_left_abruptly ? on_unwound : NULL,
                              .memory_size = sizeof(struct stopwatch)};
    probes_add_client(probes, &native->client);
    if (!plan->heap && !plan->regions->is_left_abruptly)
        probes_expect_returns(probes);
    return native;
}

void native_free(struct native *native)
{
    counters_close(&native->of_all_threads);
    pool_free(&native->pool);
    map_free(&native->hooks);
    VEC_FREE(&native->threads);
    free(native);
}

// A pass that ends meanwhile is in the ring before `inside_since` is cleared.
bool native_catch_up(struct native *native, pid_t tid, uint64_t clock)
{
    bool covered = false;
    VEC_EACH (watched, &native->threads) {
        if ((*watched)->thread->tid != tid && !native->plan.regions->all_threads)
            continue;
        uint64_t since = (*watched)->watch->inside_since;
        covered |= since && since <= clock;
        hand_on_laps(native, *watched, NULL);
    }
    return covered;
}

struct heap_figures native_heap_total(const struct native *native)
{
    return native->of_ended_threads;
}

uint64_t native_stop_cost(const struct native *native)
{
    size_t measured = native->stop_cost.measured;
    return measured ? native->sum_of_stop_costs / measured : native->stop_cost.typical;
}

bool native_has_used_stops(const struct native *native, row_id region)
{
    return native->regions[region - 1].stopped_passes;
}
