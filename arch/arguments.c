// What the calling conventions have in common.
#include "arch/arguments.h"

#include <sys/param.h>

#include "arch/sampling.h"

enum { WORD = sizeof(uint64_t) };

struct placement argument_on_stack(struct argument_cursor *cursor, const struct type_shape *shape)
{
    size_t offset = roundup(cursor->stack, MAX(shape->alignment, WORD));
    cursor->stack = offset + shape->size;
    return (struct placement){{{PIECE_MEMORY, DWARF_SP, CALL_PUSHES + offset, shape->size}},
                              .count = 1};
}

struct placement argument_by_reference(struct argument_cursor *cursor)
{
    struct type_shape pointer = {WORD, WORD, .count = 1, .scalars = {{.size = WORD}}};
    struct placement placement = argument_place(cursor, &pointer);
    placement.indirect = true;
    return placement;
}

void placement_add_register(struct placement *placement, unsigned dwarf_register, size_t size)
{
    placement->pieces[placement->count++] =
        (struct piece_of_value){PIECE_REGISTER, dwarf_register, .size = size};
}
