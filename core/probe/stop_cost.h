// What a stop costs. That changes severalfold with where the scheduler puts the two sides, so it is
// measured as the program runs: see probe_hit_again.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { RECENT_STOPS = 9 };

struct stop_cost {
    uint64_t typical; // the median of the last few
    uint64_t recent[RECENT_STOPS];
    size_t measured;
};

void stop_cost_add(struct stop_cost *cost, uint64_t ticks);
