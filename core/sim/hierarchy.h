// One thread's view of memory: its caches and TLBs, and the shared last level.
#pragma once

#include "sim/levels.h"

// What happened at one instruction.
struct cache_counts {
    CACHE_COUNTS(DECLARE_INTEGER)
};

struct hierarchy {
    struct first_level l1d, l1i;
    struct first_tlb dtlb1;
    struct lower_level l2, dtlb2;
    struct lower_level *ll;
    uint64_t space;      // keeps the lines of different processes apart in `ll`
    uint64_t clock;      // of the first levels
    uint64_t line_hints; // as many bits as a line of data has hints
};

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry,
                    struct lower_level *ll, uint32_t space);
void hierarchy_close(struct hierarchy *hierarchy);

// However many lines the bytes lie in, each of these is at most one miss in each level.
void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts);

enum { MISSED_L1 = 1, MISSED_L2 = 2, MISSED_LL = 4, MISSED_TLB = 8 };
// Returns the levels that missed.
unsigned hierarchy_fetch(struct hierarchy *hierarchy, uint64_t address, uint32_t size);

static inline void count_lower_misses(struct cache_counts *counts, unsigned missed)
{
    counts->l2_misses += (missed & MISSED_L2) != 0;
    counts->ll_misses += (missed & MISSED_LL) != 0;
    counts->dtlb_misses += (missed & MISSED_TLB) != 0;
}
