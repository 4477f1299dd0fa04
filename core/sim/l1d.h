// The first level for data. It replaces the least recently used line.
#pragma once

#include "sim/sets.h"

// A line is found by a hint: the way where it was last seen, as far as that fits. A parked hint is
// negative, and leads to no line.
enum { HINTS = 1 << 16, HINT_BITS = 6, PARKED = INT16_MIN };
typedef int16_t way_hint;

// Each set is padded to whole vectors, and the first vector of ways is none.
struct data_level {
    _Alignas(REAL_LINE) way_hint hints[HINTS];
    uint64_t clock;
    struct sets sets;
    uint64_t *starts;
    uint64_t *used; // 0 while it is empty
};

void data_level_open(struct data_level *level, const struct shape *shape);
void data_level_close(struct data_level *level);
// Uses the line, wherever it is, and makes the hint lead there. Returns whether it missed.
bool data_level_search(struct data_level *level, uint64_t address);

static inline way_hint *hint_for(struct data_level *level, uint64_t address)
{
    // A rotation needs no copy of the address where there is rorx.
    return &level->hints[(address >> HINT_BITS | address << (64 - HINT_BITS)) % HINTS];
}

static inline bool is_hinted(struct data_level *level, uint64_t address)
{
    return (address - level->starts[*hint_for(level, address)]) >> level->sets.line_bits == 0;
}

static inline void use_way(struct data_level *level, size_t way)
{
    level->used[way] = level->clock += TICK;
}

INLINED void keep_least(word_vector *least, const word_vector *other)
{
    word_vector is_less = *other < *least;
    *least = (*other & is_less) | (*least & ~is_less);
}

// data_level_search, where `sets`, which are the level's, may be known to the compiler. Each time
// gets its way's number, and a minus if that has the line. So the least leads there or to the
// victim.
INLINED bool search_sets(struct data_level *level, struct sets sets, uint64_t address)
{
    uint64_t line = address >> sets.line_bits, start = line << sets.line_bits;
    size_t first = VECTOR_WORDS + set_for(&sets, line) * roundup(sets.ways, VECTOR_WORDS);
    word_vector least = {0};
#pragma GCC unroll 6
    for (int64_t way = 0; way < sets.ways; way += VECTOR_WORDS) {
        word_vector has_line = *(word_vector *)(level->starts + first + way) == (int64_t)start;
        word_vector is_padding = POSITIONS + way >= sets.ways;
        word_vector times = *(word_vector *)(level->used + first + way) | (POSITIONS + way) |
                            (is_padding & INT64_MAX) | (has_line & INT64_MIN);
        if (way)
            keep_least(&least, &times);
        else
            least = times;
    }
    word_vector swapped = PAIRS_SWAPPED(least);
    keep_least(&least, &swapped);
    int64_t time = MIN(least[0], least[1]);

    size_t way = first + (uint64_t)time % TICK;
    level->starts[way] = start;
    use_way(level, way);
    *hint_for(level, address) = (way_hint)(way & INT16_MAX);
    return time >= 0;
}

static inline bool data_level_misses(struct data_level *level, uint64_t address)
{
    if (!is_hinted(level, address))
        return data_level_search(level, address);
    use_way(level, *hint_for(level, address));
    return false;
}
