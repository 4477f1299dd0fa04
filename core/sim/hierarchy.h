// One thread's view of memory: its caches and TLBs, and the shared last level. Every level replaces
// the line that was least recently used, and takes in whatever missed in it.
#pragma once

#include "sim/geometry.h"

// What happened at one instruction.
struct cache_counts {
    CACHE_COUNTS(DECLARE_INTEGER)
};

struct way {
    uint64_t line, used; // when
};

struct lru {
    struct way *ways; // set by set; NULL in a level that is left out
    uint64_t sets, clock;
    uint32_t associativity, line_bits;
};

enum { HINTS = 1 << 12 };

// Nearly every access hits in the first level, so that knows where each line was last seen.
struct first_level {
    struct way *hints[HINTS];
    struct lru lru;
};

struct hierarchy {
    struct first_level l1i, l1d, dtlb1;
    struct lru l2, dtlb2;
    struct lru *ll;
    uint64_t space; // keeps the lines of different processes apart in `ll`
    uint64_t clock; // of the first levels
};

void lru_open(struct lru *lru, const struct shape *shape);
void lru_close(struct lru *lru);

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry, struct lru *ll,
                    uint32_t space);
void hierarchy_close(struct hierarchy *hierarchy);

// However many lines the bytes lie in, this is at most one miss in each level.
void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts);
// Returns whether it missed in the first level, and only then changes `counts`.
bool hierarchy_fetch(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                     struct cache_counts *counts);

// Uses a line if it is where the hint says. Otherwise changes nothing, and returns false.
static inline bool first_level_hits(struct first_level *level, uint64_t line, uint64_t now)
{
    struct way *way = level->hints[line % HINTS];
    if (__builtin_expect(way->line != line, false))
        return false;
    way->used = now;
    return true;
}
