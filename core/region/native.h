// Follows the passes through regions in a native run, as a client of its probes.
//
// A marker leads to a stub. A function takes a stop at its entry and one at its return, and so does
// a marker where there can be no stub, or where the tracer has to read something.
#pragma once

#include "heap/heap.h"
#include "region/counters.h"
#include "region/stopwatch.h"

// Of the passes through one region that take stops, no more than this many are followed.
enum { STOPPED_PASS_LIMIT = 5000 };

// What probes add to an empty pass, by the stubs' clock.
struct probe_costs {
    uint64_t stub, stop;
};

struct native_pass {
    const struct lap *lap;
    const struct thread *thread;
    const struct event_count *events; // for each counter
};

struct native_plan {
    struct region_set *regions;
    struct probe_costs costs;
    bool every_pass;   // however many stops that takes
    bool markers_only; // no function is followed
    bool stops_only;   // no marker gets a stub
    bool reads_faults;
    const struct counter_choice *counters; // or NULL
    struct heap *heap;                     // or NULL

    void (*on_pass)(void *context, const struct native_pass *pass);
    // May be NULL. A thread has ended, after this many passes; -1 if they were not all seen.
    void (*on_total)(void *context, const struct thread *thread, row_id region, int64_t passes);
    void *context;
};

struct native *native_attach(struct probes *probes, const struct native_plan *plan);
void native_free(struct native *native);

// Hands on the passes that have ended so far. Returns whether an open pass has covered this thread
// since the given time of the clock.
bool native_catch_up(struct native *native, pid_t tid, uint64_t clock);

// The sums over the threads that have ended.
struct heap_figures native_heap_total(const struct native *native);
// The mean of what has been taken off for a stop.
uint64_t native_stop_cost(const struct native *native);
bool native_has_used_stops(const struct native *native, row_id region);
