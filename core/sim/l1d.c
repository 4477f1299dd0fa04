#include "sim/l1d.h"

void data_level_open(struct data_level *level, const struct shape *shape)
{
    level->sets = sets_of(shape);
    size_t end = VECTOR_WORDS + level->sets.count * roundup(shape->ways, VECTOR_WORDS);
    level->starts = (uint64_t *)allocate_aligned((end - PARKED) * sizeof *level->starts) - PARKED;
    level->used = allocate_aligned(end * sizeof *level->used);
    // A program can map address 0, which must not be found where a hint leads to no line.
    for (ptrdiff_t way = 0; way < (ptrdiff_t)end && way <= INT16_MAX; way++)
        level->starts[way] = level->starts[way + PARKED] = UINT64_C(1) << 63;
}

void data_level_close(struct data_level *level)
{
    free_aligned(level->starts + PARKED);
    free_aligned(level->used);
}

TUNED bool data_level_search(struct data_level *level, uint64_t address)
{
    return search_sets(level, level->sets, address);
}
