// One thread's view of memory: its caches and TLBs, and the shared last level.
#pragma once

#include "sim/levels.h"

#define UNTAGGED ((UINT64_C(1) << 56) - 1) // a pointer's top byte may hold a tag

// What happened at one instruction.
struct cache_counts {
    CACHE_COUNTS(DECLARE_INTEGER)
};

enum miss_kind { DATA_MISS, CODE_MISS, SAME_ACCESS }; // as the miss before it

// Some bytes of one line that missed in a first level.
struct miss {
    uint64_t first;
    struct cache_counts *counts;
    uint16_t further; // bytes
    enum miss_kind kind : 16;
};

// The lower levels are too large for the real caches, so misses wait to go through them together.
struct hierarchy {
    struct data_level l1d, l2, dtlb2;
    struct code_level l1i;
    struct first_tlb dtlb1;
    struct lower_level *ll;
    uint64_t space;  // keeps the lines of different processes apart in `ll`
    bool lines_grow; // no lower level has shorter lines than L1D
    unsigned missed; // the levels, by the last access that went through them
    size_t waiting_count;
    struct miss waiting[128];
};

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry,
                    struct lower_level *ll, uint32_t space);
void hierarchy_close(struct hierarchy *hierarchy);

// However many lines the bytes lie in, each of these is at most one miss in each level.
void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts);

// `lines` has the numbers of those that the bytes lie in.
void hierarchy_fetch(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                     const uint32_t *lines, struct cache_counts *counts);
// Takes the misses that wait through the lower levels, and counts them.
void hierarchy_settle(struct hierarchy *hierarchy);

// Returns whether the page missed in both levels of the TLB.
bool hierarchy_translate(struct hierarchy *hierarchy, uint64_t address);

static inline bool is_page_hinted(const struct hierarchy *hierarchy, uint64_t address)
{
    uint64_t page = address >> hierarchy->dtlb1.sets.line_bits;
    return hierarchy->dtlb1.hints[page % PAGE_HINTS] == page;
}

static inline void hierarchy_add_miss(struct hierarchy *hierarchy, uint64_t first, uint16_t further,
                                      struct cache_counts *counts, enum miss_kind kind)
{
    hierarchy->waiting[hierarchy->waiting_count++] = (struct miss){first, counts, further, kind};
    if (RARELY(hierarchy->waiting_count == COUNT_OF(hierarchy->waiting)))
        hierarchy_settle(hierarchy);
}
