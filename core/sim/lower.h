// A level below the first. Each set lists its lines, the most recently used first. Whether an
// access hits here is hard to foresee, so the usual shapes take no branch on it.
#pragma once

#include "sim/sets.h"

struct lower_level {
    struct sets sets;
    uint64_t *ways; // each has the complement of its line, or 0; NULL if the level is left out
    void *memory;
};

void lower_level_open(struct lower_level *level, const struct shape *shape);
void lower_level_close(struct lower_level *level);

// Ways are ranked from 1 at the back. Those of the found one's rank and above move back by one.
INLINED bool move_quads(quad *set, int64_t tag, int64_t count)
{
    const quad ranks = count * QUAD - (quad){0, 1, 2, 3};
    quad before = {tag, tag, tag, tag}, found = {0};
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++)
        found |= (set[index] == before) & (ranks - index * QUAD);
    found |= __builtin_shufflevector(found, found, 2, 3, 0, 1);
    found |= __builtin_shufflevector(found, found, 1, 0, 3, 2);
#pragma GCC unroll 4
    for (int64_t index = 0; index < count; index++) {
        quad turned = __builtin_shufflevector(set[index], set[index], 3, 0, 1, 2);
        quad stays = found > ranks - index * QUAD;
        set[index] =
            (set[index] & stays) | (__builtin_shufflevector(turned, before, 4, 1, 2, 3) & ~stays);
        before = turned;
    }
    return !found[0];
}

static inline bool move_ways(uint64_t *set, uint64_t tag, size_t count)
{
    uint64_t moving = tag;
    for (uint64_t *way = set; way < set + count; way++) {
        uint64_t next = *way;
        *way = moving;
        if (next == tag)
            return false;
        moving = next;
    }
    return true;
}

static inline uint64_t *lower_level_set(const struct lower_level *level, uint64_t line)
{
    return level->ways + first_way_for(&level->sets, line);
}

INLINED bool lower_level_misses(const struct lower_level *level, uint64_t line)
{
    uint64_t *set = lower_level_set(level, line);
    if (level->sets.ways == 4 * QUAD)
        return move_quads((quad *)set, (int64_t)~line, 4);
    if (level->sets.ways == 2 * QUAD)
        return move_quads((quad *)set, (int64_t)~line, 2);
    return move_ways(set, ~line, level->sets.ways);
}
