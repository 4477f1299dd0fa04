#include "sim/l1i.h"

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
