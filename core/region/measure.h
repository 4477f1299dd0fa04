// The native runs of the `regions` collector. Each follows the counted run, and adds to its
// captures. They are separate, so that none measures what another costs.
#pragma once

#include "heap/heap.h"
#include "region/counters.h"
#include "region/region_set.h"

struct region_run {
    struct region_set *regions;
    struct modules *modules;
    const struct launch *launch;
    struct outcome *outcome;
};

// Times and page faults.
void regions_time(struct region_run run);
void regions_count_events(struct region_run run, const struct counter_choice *counters);

// Runs the heap collector's probes, narrowed to the regions. With `captures`, it adds allocations.
// `row` is the heap's run, or 0 if there are to be only those figures.
void regions_watch_heap(struct region_run run, row_id row, bool captures);
