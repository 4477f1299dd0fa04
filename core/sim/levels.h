// The three kinds of level. Each takes in whatever misses in it.
#pragma once

#include "sim/geometry.h"

struct sets {
    uint64_t count;
    uint32_t ways, line_bits;
};

static inline uint64_t first_way_for(const struct sets *sets, uint64_t line)
{
    uint64_t count = sets->count;
    return (count & (count - 1) ? line % count : line & (count - 1)) * sets->ways;
}

// A lower level: each set lists its lines, the most recently used first.
struct lower_level {
    struct sets sets;
    uint64_t *lines; // NULL if the level is left out
};

void lower_level_open(struct lower_level *level, const struct shape *shape);

static inline bool lower_level_misses(struct lower_level *level, uint64_t line)
{
    uint64_t *way = level->lines + first_way_for(&level->sets, line);
    uint64_t *end = way + level->sets.ways, moving = line;
    do {
        uint64_t next = *way;
        *way = moving;
        if (next == line)
            return false;
        moving = next;
    } while (++way < end);
    return true;
}

// A first level replaces the least recently used line too. But nearly every access hits in it, so a
// hit only notes the time, in the way that a hint leads to.
enum { HINTS = 1 << 12, HINT_BITS = 6, TICK = MOST_WAYS };

struct way {
    uint64_t start; // of the line
    uint64_t used;  // a multiple of TICK
};

struct first_level {
    struct way *hints[HINTS];
    struct sets sets;
    struct way *ways;
};

extern struct way no_way;

void first_level_open(struct first_level *level, const struct shape *shape);
// Uses the line with this address, wherever it is, and makes the hint lead there.
bool first_level_misses(struct first_level *level, uint64_t address, uint64_t now);

static inline struct way **hint_for(struct first_level *level, uint64_t address)
{
    return &level->hints[(address >> HINT_BITS) % HINTS];
}

static inline bool is_hinted(struct first_level *level, uint64_t address)
{
    return (address - (*hint_for(level, address))->start) >> level->sets.line_bits == 0;
}

// The first level of the TLB replaces its oldest entry, so a hit changes nothing. A line of data
// has a hint only while its page is here.
struct tlb_entry {
    uint64_t page;
    uint64_t hinted; // a bit for the hints in the page that are the same modulo 64
    struct tlb_entry *next;
};

struct first_tlb {
    struct tlb_entry *buckets[HINTS];
    struct sets sets;
    struct tlb_entry *entries;
    uint16_t *oldest; // at the first way of each set
};

void first_tlb_open(struct first_tlb *tlb, const struct shape *shape);
void first_tlb_close(struct first_tlb *tlb);
// Replaces an entry, whose hints in `data` go with it.
struct tlb_entry *first_tlb_add(struct first_tlb *tlb, uint64_t page, struct first_level *data);

static inline struct tlb_entry *first_tlb_find(const struct first_tlb *tlb, uint64_t page)
{
    struct tlb_entry *entry = tlb->buckets[page % HINTS];
    while (entry && entry->page != page)
        entry = entry->next;
    return entry;
}
