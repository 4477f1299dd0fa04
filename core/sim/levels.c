#include "sim/levels.h"

#include <sys/param.h>

#define NO_ADDRESS (UINT64_C(1) << 63)

struct way no_way = {.start = NO_ADDRESS};

static struct sets sets_of(const struct shape *shape)
{
    return (struct sets){shape->lines / shape->ways, shape->ways, __builtin_ctz(shape->line_size)};
}

void lower_level_open(struct lower_level *level, const struct shape *shape)
{
    if (shape->lines)
        *level = (struct lower_level){sets_of(shape), allocate(shape->lines * sizeof(uint64_t))};
}

void first_level_open(struct first_level *level, const struct shape *shape)
{
    for (size_t index = 0; index < HINTS; index++)
        level->hints[index] = &no_way;
    level->sets = sets_of(shape);
    level->ways = allocate(shape->lines * sizeof *level->ways);
    for (size_t index = 0; index < shape->lines; index++)
        level->ways[index] = no_way;
}

// The way that has the line, or else the one to replace.
static inline struct way *way_for(struct way *set, uint64_t ways, uint64_t start)
{
    uint64_t oldest = UINT64_MAX;
#pragma GCC unroll 12
    for (uint64_t index = 0; index < ways; index++) {
        if (set[index].start == start)
            return &set[index];
        oldest = MIN(oldest, set[index].used + index);
    }
    return &set[oldest % TICK];
}

bool first_level_misses(struct first_level *level, uint64_t address, uint64_t now)
{
    uint64_t line = address >> level->sets.line_bits, start = line << level->sets.line_bits;
    struct way *set = level->ways + first_way_for(&level->sets, line);
    uint32_t ways = level->sets.ways; // the usual numbers get straight code
    struct way *way = ways == 8    ? way_for(set, 8, start)
                      : ways == 12 ? way_for(set, 12, start)
                                   : way_for(set, ways, start);
    bool misses = way->start != start;
    *way = (struct way){start, now};
    *hint_for(level, address) = way;
    return misses;
}

void first_tlb_open(struct first_tlb *tlb, const struct shape *shape)
{
    tlb->sets = sets_of(shape);
    tlb->entries = allocate(shape->lines * sizeof *tlb->entries);
    tlb->oldest = allocate(shape->lines * sizeof *tlb->oldest);
}

void first_tlb_close(struct first_tlb *tlb)
{
    free(tlb->entries);
    free(tlb->oldest);
}

static void evict(struct first_tlb *tlb, struct tlb_entry *entry, struct first_level *data)
{
    struct tlb_entry **link = &tlb->buckets[entry->page % HINTS];
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    uint64_t start = entry->page << tlb->sets.line_bits, size = UINT64_C(1) << tlb->sets.line_bits;
    for (uint64_t part = 0; part < size; part += 64 << HINT_BITS) {
        struct way **hints = hint_for(data, start + part);
        for (uint64_t bits = entry->hinted; bits; bits &= bits - 1)
            hints[__builtin_ctzll(bits)] = &no_way;
    }
}

struct tlb_entry *first_tlb_add(struct first_tlb *tlb, uint64_t page, struct first_level *data)
{
    uint64_t first = first_way_for(&tlb->sets, page);
    uint16_t *oldest = &tlb->oldest[first];
    struct tlb_entry *entry = &tlb->entries[first + *oldest];
    *oldest = *oldest + 1U < tlb->sets.ways ? *oldest + 1 : 0;
    if (entry->hinted)
        evict(tlb, entry, data);
    *entry = (struct tlb_entry){page, 0, tlb->buckets[page % HINTS]};
    return tlb->buckets[page % HINTS] = entry;
}
