// The first levels. Each takes in whatever misses in it.
#pragma once

#include "sim/sets.h"

// The caches replace the least recently used line. Most accesses hit, so a hit only notes the time.
// Times are multiples of TICK, which leaves room to add the number of a way.
enum { TICK = 1 << 16 };
_Static_assert((int)MOST_WAYS <= TICK, "a way's number fits");

static inline uint64_t earlier(uint64_t one, uint64_t other)
{
    uint64_t least = MIN(one, other);
    __asm__("" : "+r"(least)); // or the compiler makes one long chain of these
    return least;
}

// The least of `times`, or else of those that `lines` picks, each plus its position.
INLINED uint64_t earliest(const uint64_t *times, const uint32_t *lines, size_t count)
{
    uint64_t least[3] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
#pragma GCC unroll 16
    for (size_t way = 0; way < count; way++) {
        uint64_t time = lines ? times[lines[way]] + way : times[way];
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

// A line of data is found by a hint: the way where it was last seen, as far as that fits.
enum { HINTS = 1 << 16, HINT_BITS = 6 };
typedef uint16_t way_hint;

struct data_level {
    way_hint hints[HINTS];
    uint64_t clock;
    struct sets sets;
    uint64_t *starts; // by way, from 1 on
    uint64_t *used;   // likewise: the time plus the way's hint, or 0 while it is empty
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
    level->used[way] = (level->clock += TICK) + (way_hint)way;
}

// For a set that has the line, or an empty way. Returns whether it missed.
bool data_level_use_set(struct data_level *level, uint64_t address);

// data_level_search, where `sets`, which are the level's, may be known to the compiler.
INLINED bool search_sets(struct data_level *level, struct sets sets, uint64_t address)
{
    uint64_t line = address >> sets.line_bits, start = line << sets.line_bits;
    size_t first = 1 + first_way_for(&sets, line);
    uint64_t *starts = level->starts + first;
#pragma GCC unroll 16
    for (size_t way = 0; way < sets.ways; way++)
        if (RARELY(starts[way] == start))
            return data_level_use_set(level, address);
    uint64_t oldest = earliest(level->used + first, NULL, sets.ways);
    if (RARELY(!oldest))
        return data_level_use_set(level, address);
    size_t way = first + (way_hint)(oldest - first);
    level->starts[way] = start;
    use_way(level, way);
    *hint_for(level, address) = way;
    return true;
}

static inline bool data_level_misses(struct data_level *level, uint64_t address)
{
    if (!is_hinted(level, address))
        return data_level_search(level, address);
    use_way(level, *hint_for(level, address));
    return false;
}

// The first level of the TLB replaces its oldest entry, so a hit changes nothing. A line has a hint
// in the first level of data only while its page is here, so one look serves both. The hints of a
// page that leaves are parked, in case it comes back.
enum { PAGE_HINTS = 1 << 12 };

struct first_tlb {
    uint64_t hints[PAGE_HINTS];   // pages that are here, by their number
    uint32_t present[PAGE_HINTS]; // how many are, likewise
    uint64_t parked_for[PAGE_HINTS];
    way_hint parked[HINTS];
    struct sets sets;
    uint64_t *pages;
    uint16_t *oldest; // at the first way of each set
};

void first_tlb_open(struct first_tlb *tlb, const struct shape *shape);
void first_tlb_close(struct first_tlb *tlb);
bool first_tlb_misses(struct first_tlb *tlb, uint64_t page, struct data_level *data);
