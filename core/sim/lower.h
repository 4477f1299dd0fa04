// A level below the first. Each set lists its lines, the most recently used first. Whether an
// access hits here is hard to foresee, so the usual shapes take no branch on it.
#pragma once

#include "sim/sets.h"

struct lower_level {
    struct sets sets;
    uint64_t *ways; // each has the complement of its line, or 0; NULL if the level is left out
};

static inline void lower_level_open(struct lower_level *level, const struct shape *shape)
{
    if (shape->lines)
        *level = (struct lower_level){sets_of(shape),
                                      allocate_aligned(shape->lines * sizeof *level->ways)};
}

static inline void lower_level_close(struct lower_level *level)
{
    free_aligned(level->ways);
}

// Ways are ranked from 1 at the back. Those of the found one's rank and above move back by one.
INLINED bool move_vectors(word_vector *set, int64_t tag, int64_t ways)
{
    const word_vector ranks = ways - POSITIONS;
    word_vector found = {0}, before = found + tag;
#pragma GCC unroll 8
    for (int64_t index = 0; index < ways / VECTOR_WORDS; index++)
        found |= (set[index] == before) & (ranks - index * VECTOR_WORDS);
    found |= PAIRS_SWAPPED(found);
    found |= NEIGHBOURS_SWAPPED(found);
#pragma GCC unroll 8
    for (int64_t index = 0; index < ways / VECTOR_WORDS; index++) {
        word_vector rotated = ROTATED(set[index]), stays = found > ranks - index * VECTOR_WORDS;
        set[index] = (set[index] & stays) | (WITH_FIRST_OF(before, rotated) & ~stays);
        before = rotated;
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
    if (level->sets.ways == 16)
        return move_vectors((word_vector *)set, (int64_t)~line, 16);
    if (level->sets.ways == 8)
        return move_vectors((word_vector *)set, (int64_t)~line, 8);
    return move_ways(set, ~line, level->sets.ways);
}
