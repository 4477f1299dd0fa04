// One thread's view of memory: its caches and TLBs, and the shared last level.
#pragma once

#include "sim/l1i.h"
#include "sim/lower.h"
#include "sim/tlb.h"

#define UNTAGGED ((UINT64_C(1) << 56) - 1) // a pointer's top byte may hold a tag

// What happened at one instruction.
struct cache_counts {
    CACHE_COUNTS(DECLARE_INTEGER)
};

enum miss_kind { SAME_ACCESS, DATA_MISS, CODE_MISS }; // the first: as the miss before it

// Some bytes that missed in a first level, and lie in one line of each level.
struct miss {
    uint64_t address;
    struct cache_counts *counts;
    enum miss_kind kind;
};

// The lower levels are too large for the real caches, so misses wait to go through them together.
enum { MOST_WAITING = 256 };

struct hierarchy {
    struct data_level l1d;
    struct code_level l1i;
    struct first_tlb dtlb1;
    struct lower_level l2, dtlb2, *ll;
    uint64_t space; // keeps the lines of different processes apart in `ll`
    uint64_t grain; // the shortest line below the first level
    // Accesses that miss are numbered: the latest, and the latest to miss in each level.
    uint64_t access, last_in_l2, last_in_ll;
    size_t waiting_count;
    struct miss waiting[MOST_WAITING];
};

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry,
                    struct lower_level *ll, uint32_t space);
void hierarchy_close(struct hierarchy *hierarchy);

// However many lines the bytes lie in, each of these is at most one miss in each level.
void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts);

// Takes the misses that wait through the lower levels, and counts them.
void hierarchy_settle(struct hierarchy *hierarchy);

// For a page with no hint. Returns whether it missed in both levels. `sets` are the first's.
INLINED bool hierarchy_translate(struct hierarchy *hierarchy, struct sets sets, uint64_t page)
{
    return first_tlb_misses(&hierarchy->dtlb1, sets, page, &hierarchy->l1d) &&
           (!hierarchy->dtlb2.ways || lower_level_misses(&hierarchy->dtlb2, page));
}

// Does nothing unless it `missed`, but takes no branch on that.
static inline void hierarchy_add_miss(struct hierarchy *hierarchy, struct miss miss, bool missed)
{
    __builtin_prefetch(&miss.counts->l1d_misses);
    hierarchy->waiting[hierarchy->waiting_count] = miss;
    if (RARELY((hierarchy->waiting_count += missed) == MOST_WAITING))
        hierarchy_settle(hierarchy);
}

// For bytes that may lie in several of the lower levels' lines.
static inline void hierarchy_add_misses(struct hierarchy *hierarchy, uint64_t first, uint64_t last,
                                        struct cache_counts *counts, enum miss_kind kind)
{
    hierarchy_add_miss(hierarchy, (struct miss){first, counts, kind}, true);
    while (RARELY((first = (first | (hierarchy->grain - 1)) + 1) <= last))
        hierarchy_add_miss(hierarchy, (struct miss){first, counts, SAME_ACCESS}, true);
}
