#include "sim/levels.h"

void code_level_open(struct code_level *level, const struct shape *shape)
{
    level->ways_per_set = shape->ways;
    level->ways = allocate(shape->lines * sizeof *level->ways);
    level->clock = PRESENT;
}

void code_level_close(struct code_level *level)
{
    free(level->ways);
    VEC_FREE(&level->used);
}

void code_level_grow(struct code_level *level, const uint32_t *sets, size_t count)
{
    for (size_t line = level->used.count; line < count; line++)
        VEC_PUSH(&level->used, sets[line]);
}

void data_level_open(struct data_level *level, const struct shape *shape)
{

    level->sets = sets_of(shape);
    level->starts = allocate((1 + shape->lines) * sizeof *level->starts);
    level->used = allocate((1 + shape->lines) * sizeof *level->used);
}

void data_level_close(struct data_level *level)
{
    free(level->starts);
    free(level->used);
}

bool data_level_use_set(struct data_level *level, uint64_t address)
{
    uint64_t line = address >> level->sets.line_bits, start = line << level->sets.line_bits;
    size_t way = 1 + first_way_for(&level->sets, line);
    while (level->starts[way] != start && level->used[way])
        way++;
    bool misses = !level->used[way];
    level->starts[way] = start;
    use_way(level, way);
    *hint_for(level, address) = way;
    return misses;
}

bool data_level_search(struct data_level *level, uint64_t address)
{
    struct sets sets = level->sets; // the usual numbers of ways get straight code
    if (sets.ways == 8)
        return search_sets(level, (struct sets){sets.count, 8, sets.line_bits}, address);
    if (sets.ways == 12)
        return search_sets(level, (struct sets){sets.count, 12, sets.line_bits}, address);
    return search_sets(level, sets, address);
}

void first_tlb_open(struct first_tlb *tlb, const struct shape *shape)
{
    tlb->sets = sets_of(shape);
    tlb->pages = allocate(shape->lines * sizeof *tlb->pages);
    tlb->oldest = allocate(shape->lines * sizeof *tlb->oldest);
    tlb->present[0] = shape->lines; // an empty entry has page 0
}

void first_tlb_close(struct first_tlb *tlb)
{
    free(tlb->pages);
    free(tlb->oldest);
}

// The hints of the page's lines are `count` from this one on. Other pages share them.
static size_t first_hint(uint64_t page, size_t count)
{
    return page * count % HINTS;
}

INLINED void replace(struct first_tlb *tlb, uint64_t *entry, uint64_t page, way_hint *hints,
                     size_t count)
{
    size_t leaving = first_hint(*entry, count), coming = first_hint(page, count),
           size = count * sizeof *hints;
    tlb->present[*entry % PAGE_HINTS]--;
    tlb->hints[*entry % PAGE_HINTS] = 0;
    tlb->parked_for[leaving / count] = *entry;
    copy_wide(tlb->parked + leaving, hints + leaving, size);
#pragma GCC unroll 4
    for (size_t index = 0; index < size / sizeof(wide); index++)
        ((wide *)(hints + leaving))[index] = (wide){0};

    *entry = page;
    tlb->present[page % PAGE_HINTS]++;
    const way_hint *sources[] = {hints, tlb->parked}; // a branch would be mispredicted
    copy_wide(hints + coming, sources[tlb->parked_for[coming / count] == page] + coming, size);
}

TUNED bool first_tlb_misses(struct first_tlb *tlb, uint64_t page, struct data_level *data)
{
    enum { USUAL_HINTS = 4096 >> HINT_BITS };
    uint64_t first = first_way_for(&tlb->sets, page), *set = tlb->pages + first;
    bool misses = true;
    for (size_t way = 0; tlb->present[page % PAGE_HINTS] && misses && way < tlb->sets.ways; way++)
        misses = set[way] != page;
    if (misses) {
        uint16_t *oldest = &tlb->oldest[first];
        size_t count = (size_t)1 << (tlb->sets.line_bits - HINT_BITS);
        if (count == USUAL_HINTS)
            replace(tlb, set + *oldest, page, data->hints, USUAL_HINTS);
        else
            replace(tlb, set + *oldest, page, data->hints, count);
        *oldest = *oldest + 1U < tlb->sets.ways ? *oldest + 1 : 0;
    }
    tlb->hints[page % PAGE_HINTS] = page;
    return misses;
}
