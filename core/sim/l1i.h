// The first level for code. It replaces the least recently used line.
#pragma once

#include "sim/sets.h"

static inline uint64_t earlier(uint64_t one, uint64_t other)
{
    uint64_t least = MIN(one, other);
    __asm__("" : "+r"(least)); // or the compiler makes one long chain of these
    return least;
}

// The least of the times that `lines` picks, each plus its position.
INLINED uint64_t earliest(const uint64_t *times, const uint32_t *lines, size_t count)
{
    uint64_t least[3] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
#pragma GCC unroll 16
    for (size_t way = 0; way < count; way++) {
        uint64_t time = times[lines[way]] + way;
        least[way % 3] = way < 3 ? time : earlier(least[way % 3], time);
    }
    return earlier(earlier(least[0], least[1]), least[2]);
}

// Lines of code are known beforehand, and have numbers.
enum { NO_CODE_LINE };
#define PRESENT (UINT64_C(1) << 62) // the time starts there

struct code_level {
    VEC(uint64_t) used; // by line: its time if it is here, or else the first way of its set
    uint64_t clock;
    uint32_t *ways, ways_per_set;
};

void code_level_open(struct code_level *level, const struct shape *shape);
void code_level_close(struct code_level *level);
// `sets` has the first way for each line.
void code_level_grow(struct code_level *level, const uint32_t *sets, size_t count);

// Brings in a line that is not here. The caller notes the time.
INLINED void code_level_take(struct code_level *level, uint32_t line)
{
    uint64_t *used = level->used.items, first = used[line];
    uint32_t *set = level->ways + first, ways = level->ways_per_set;
    // The usual number gets straight code.
    uint32_t *way = set + (ways == 8 ? earliest(used, set, 8) : earliest(used, set, ways)) % TICK;
    used[*way] = *way ? first : 0;
    *way = line;
}
