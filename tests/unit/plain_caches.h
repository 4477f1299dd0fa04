// The caches and TLBs of docs/cache.md, with no thought of speed.
#pragma once

#include "sim/hierarchy.h"

enum { PLAIN_LINES = 1024 };

struct plain_caches {
    const struct geometry *geometry;
    uint64_t clock;
    struct plain_way {
        uint64_t line, time;
    } ways[LEVEL_COUNT][PLAIN_LINES];
};

// A level that is left out always misses.
static bool plain_misses(struct plain_caches *caches, enum level level, uint64_t address)
{
    const struct shape *shape = &caches->geometry->levels[level];
    if (!shape->lines)
        return true;
    uint64_t line = address / shape->line_size;
    struct plain_way *set = caches->ways[level] + line % (shape->lines / shape->ways) * shape->ways;
    struct plain_way *oldest = set;
    for (struct plain_way *way = set; way < set + shape->ways; way++) {
        if (way->time && way->line == line) {
            way->time = level == LEVEL_DTLB1 ? way->time : ++caches->clock;
            return false;
        }
        oldest = way->time < oldest->time ? way : oldest;
    }
    *oldest = (struct plain_way){line, ++caches->clock};
    return true;
}

// Goes a byte at a time, through L1I or L1D.
static void plain_access(struct plain_caches *caches, enum level first, uint64_t address,
                         unsigned size, struct cache_counts *counts)
{
    const struct shape *levels = caches->geometry->levels;
    bool walked = false, in_first = false, in_l2 = false, in_ll = false, line_missed = false;
    for (uint64_t byte = address; byte < address + size; byte++) {
        walked |= first == LEVEL_L1D && plain_misses(caches, LEVEL_DTLB1, byte) &&
                  plain_misses(caches, LEVEL_DTLB2, byte);
        if (byte == address || byte % levels[first].line_size == 0)
            in_first |= line_missed = plain_misses(caches, first, byte);
        if (line_missed && plain_misses(caches, LEVEL_L2, byte)) {
            in_l2 = levels[LEVEL_L2].lines;
            in_ll |= plain_misses(caches, LEVEL_LL, byte);
        }
    }
    *(first == LEVEL_L1D ? &counts->l1d_misses : &counts->l1i_misses) += in_first;
    counts->l2_misses += in_l2;
    counts->ll_misses += in_ll;
    counts->dtlb_misses += walked;
    counts->reads += first == LEVEL_L1D;
}
