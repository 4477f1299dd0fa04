#include "sim/lower.h"

void lower_level_open(struct lower_level *level, const struct shape *shape)
{
    if (!shape->lines)
        return;
    // Only the pages that get used are ever cleared.
    char *memory = allocate(shape->lines * sizeof *level->ways + REAL_LINE);
    *level = (struct lower_level){sets_of(shape),
                                  (uint64_t *)(memory + -(uintptr_t)memory % REAL_LINE), memory};
}

void lower_level_close(struct lower_level *level)
{
    free(level->memory);
}
