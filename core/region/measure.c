#include "region/measure.h"

#include <math.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "probe/stub_clock.h"
#include "region/calibration.h"
#include "region/pairing.h"
#include "tracee/job.h"

struct measurement {
    struct region_run run;
    struct pairing pairing;
    struct calibration baseline; // of the events
    row_id threads_before;
    bool times, allocations;
};

// The times are by the stubs' clock until the run is over.
static void on_pass(void *context, const struct native_pass *pass)
{
    struct measurement *measurement = context;
    const struct counter_choice *counters = measurement->pairing.counters;
    const struct reading *start = &pass->lap->start, *end = &pass->lap->end;
    struct event_count events[COUNTER_LIMIT_PER_RUN];
    for (size_t index = 0; counters && index < counters->count; index++) {
        events[index] = pass->events[index];
        if (events[index].value != PROFILE_NIL)
            events[index].value = MAX(events[index].value - measurement->baseline.events[index], 0);
    }
    struct capture_row *values = pass->lap->ended
                                     ? pairing_add(&measurement->pairing, pass->lap->region,
                                                   pass->thread->row - measurement->threads_before,
                                                   (int64_t)pass->lap->number, events)
                                     : NULL;
    if (values && measurement->times)
        values->ns = MAX((int64_t)(end->time - start->time), 0);
    if (values && start->faults != FAULTS_UNKNOWN && end->faults != FAULTS_UNKNOWN)
        values->page_faults = (int64_t)(end->faults - start->faults);
    if (values && measurement->allocations) {
        values->allocations = (int64_t)(end->heap.allocations - start->heap.allocations);
        values->allocated_bytes =
            (int64_t)(end->heap.allocated_bytes - start->heap.allocated_bytes);
        values->frees = (int64_t)(end->heap.frees - start->heap.frees);
    }
}

static void on_total(void *context, const struct thread *thread, row_id region, int64_t passes)
{
    struct measurement *measurement = context;
    pairing_add_total(&measurement->pairing, region, thread->row - measurement->threads_before,
                      passes);
}

// The run's threads go into `profile`, or nowhere.
static struct native *follow_passes(struct measurement *measurement, struct probes *probes,
                                    struct native_plan plan, struct profile *profile, row_id row)
{
    struct region_run run = measurement->run;
    plan.regions = run.regions;
    plan.on_pass = on_pass;
    plan.on_total = on_total;
    plan.context = measurement;
    struct native *native = native_attach(probes, &plan);
    struct profile *scratch = profile ? NULL : profile_new();
    measurement->threads_before = profile ? profile->threads.count : 0;
    probes_run(probes, run.launch, profile ? profile : scratch, row, run.outcome);
    if (scratch)
        profile_free(scratch);
    return native;
}

static struct capture_row *add_whole_program(struct measurement *measurement,
                                             const struct event_count *events)
{
    row_id region = measurement->run.regions->whole_program;
    pairing_add_total(&measurement->pairing, region, 1, 1);
    return pairing_add(&measurement->pairing, region, 1, 0, events);
}

static int64_t faults_of_children(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

// It needs no probes, so it runs untraced.
static void measure_whole_program(struct measurement *measurement)
{
    struct region_run run = measurement->run;
    struct counters counters = {0};
    int64_t faults_before = faults_of_children();
    struct child child = launch_start(run.launch);
    if (measurement->pairing.counters)
        counters_open(&counters, measurement->pairing.counters, child.pid,
                      WITH_DESCENDANTS_FROM_EXEC);
    launch_release(&child);
    launch_finish(&child, run.outcome);

    struct counter_reading readings[COUNTER_LIMIT_PER_RUN];
    struct event_count events[COUNTER_LIMIT_PER_RUN];
    counters_read(&counters, readings);
    for (size_t index = 0; index < counters.count; index++)
        events[index] = counters_between((struct counter_reading){0}, readings[index]);
    counters_close(&counters);
    struct capture_row *values = add_whole_program(measurement, events);
    if (measurement->times) {
        values->ns = run.outcome->wall_ns;
        values->page_faults = faults_of_children() - faults_before;
    }
}

// Part of a run would be taken for the whole.
static void finish(struct measurement *measurement, bool keeps)
{
    if (keeps && !job_was_told_to_stop(measurement->run.outcome))
        pairing_save(&measurement->pairing);
    pairing_free(&measurement->pairing);
}

static void time_passes(struct measurement *measurement)
{
    struct region_run run = measurement->run;
    struct instant start = instant_now();
    struct native_plan plan = {.costs = {calibrate(false, run.launch->cpus, NULL).clock,
                                         calibrate(true, run.launch->cpus, NULL).clock},
                               .reads_faults = true};
    struct native *native = follow_passes(measurement, probes_new(run.modules), plan, NULL, 0);
    double scale = ns_per_tick(start, instant_now());
    VEC_EACH (pass, &measurement->pairing.passes)
        pass->values.ns = llround((double)pass->values.ns * scale);
    for (row_id region = 1; region <= run.regions->names.count; region++) {
        struct region_row *row = PROFILE_ROW(run.regions->profile, regions, region);
        row->timed_by_stops = native_has_used_stops(native, region);
        row->probe_ns = llround(
            (double)(row->timed_by_stops ? native_stop_cost(native) : plan.costs.stub) * scale);
    }
    native_free(native);
}

void regions_time(struct region_run run)
{
    struct measurement measurement = {run, {.profile = run.regions->profile}, .times = true};
    (run.regions->whole_program ? measure_whole_program : time_passes)(&measurement);
    finish(&measurement, true);
}

void regions_count_events(struct region_run run, const struct counter_choice *counters)
{
    struct measurement measurement = {
        .run = run, .pairing = {.profile = run.regions->profile, .counters = counters}};
    if (run.regions->whole_program) {
        measure_whole_program(&measurement);
    } else {
        measurement.baseline = calibrate(true, run.launch->cpus, counters);
        native_free(follow_passes(&measurement, probes_new(run.modules),
                                  (struct native_plan){.counters = counters}, NULL, 0));
    }
    finish(&measurement, true);
}

void regions_watch_heap(struct region_run run, row_id row, bool captures)
{
    struct profile *profile = row ? run.regions->profile : NULL;
    struct measurement measurement = {run, {.profile = run.regions->profile}, .allocations = true};
    struct probes *probes = probes_new(run.modules);
    struct heap *heap = heap_attach(probes, run.modules, profile, row);
    struct native_plan plan = {.heap = heap, .every_pass = row && run.regions->narrows};
    struct native *native = follow_passes(&measurement, probes, plan, profile, row);
    if (run.regions->whole_program) {
        struct capture_row *values = add_whole_program(&measurement, NULL);
        struct heap_figures figures = native_heap_total(native);
        values->allocations = (int64_t)figures.allocations;
        values->allocated_bytes = (int64_t)figures.allocated_bytes;
        values->frees = (int64_t)figures.frees;
    }
    finish(&measurement, captures && heap_is_measured(heap));
    native_free(native);
    heap_finish(heap);
}
