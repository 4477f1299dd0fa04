// One thread's passes in a native run. Its stubs keep this up, and so does the tracer at a stop.
//
// Time stands still while a probe is at work, so no pass pays for its own probes or for inner ones.
#pragma once

#include <stdatomic.h>

#include "heap/figures.h"
#include "probe/stub.h"
#include "region/nesting.h"
#include "region/region_set.h"

enum { LAP_RING = 2048 };
#define FAULTS_UNKNOWN UINT64_MAX

struct reading {
    uint64_t clock;
    uint64_t time; // the clock, less what the probes have taken
    uint64_t faults;
    struct heap_figures heap;
};

struct lap {
    row_id region;
    bool ended;      // at `end`; otherwise it was found abandoned only then
    uint64_t number; // among the thread's passes through the region
    struct reading start, end;
};

struct region_watch {
    struct nesting nesting;
    uint64_t passes;
    uint64_t stride; // of a function's passes, about one in so many is timed; 0 for none
    struct reading start;
};

struct stopwatch {
    uint64_t gap;           // of the clock, between two stubs with nothing between them
    int64_t quickest_fault; // by the clock
    int64_t heap_offset;    // from here to the thread's `struct heap_thread_state`, or 0
    bool narrows_heap, reads_faults, of_all_threads;

    bool warm, busy;
    uint32_t open_regions;
    uint64_t stolen;
    uint64_t faults, faults_time;  // as last known, and when
    _Atomic uint64_t inside_since; // or 0
    _Atomic uint64_t written, read;
    struct region_watch regions[REGION_LIMIT];
    struct lap laps[LAP_RING];
};

// The argument of a marker's stub.
static inline uint64_t marker_argument(const struct boundary *boundary)
{
    return boundary->address << 32 | boundary->region << 1 | (boundary->kind == BOUNDARY_BEGIN);
}

STUB_EXTERN stub_function stopwatch_at_marker;
// Its argument is the region. It has the thread stop for the passes that are to be timed.
STUB_EXTERN stub_function stopwatch_at_entry;

// The ring must have room for a lap.
STUB_EXTERN void stopwatch_mark(struct stopwatch *watch, uint64_t argument, uint32_t sp,
                                const struct reading *now);
STUB_EXTERN void stopwatch_open(struct stopwatch *watch, row_id region, const struct reading *now);
STUB_EXTERN void stopwatch_close(struct stopwatch *watch, row_id region, const struct reading *now,
                                 bool ended);
