// The procedure call standard for AArch64, as Linux has it.
#include "arch/arguments.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { WORD = 8, ARGUMENT_REGISTERS = 8, DWARF_V0 = 64, VECTOR_COUNT = 32, LONGEST_RUN = 4 };

const struct argument_register argument_registers[] = {
    {"x0", 0}, {"x1", 1}, {"x2", 2}, {"x3", 3}, {"x4", 4}, {"x5", 5}, {"x6", 6}, {"x7", 7}, {0}};

// A large result goes to where x8 points, which is no argument register.
struct argument_cursor arguments_begin(const struct type_shape *result)
{
    (void)result;
    return (struct argument_cursor){0};
}

// How many like floating-point values make up the whole, each for a register of its own; or 0.
static unsigned homogeneous_count(const struct type_shape *shape)
{
    const struct scalar *first = shape->scalars;
    if (!shape->count || shape->count > SHAPE_SCALARS || first->kind == SCALAR_INTEGER)
        return 0;
    size_t covered = 0;
    for (const struct scalar *scalar = first; scalar < first + shape->count; scalar++) {
        if (scalar->kind != first->kind || scalar->size != first->size || scalar->offset > covered)
            return 0;
        covered = MAX(covered, scalar->offset + scalar->size);
    }
    bool fits = first->size <= VECTOR_REGISTER_SIZE && covered <= LONGEST_RUN * first->size;
    return fits && covered == shape->size ? covered / first->size : 0;
}

struct placement argument_place(struct argument_cursor *cursor, const struct type_shape *shape)
{
    unsigned floats = homogeneous_count(shape);
    if (shape->by_reference || (!floats && shape->size > 2 * WORD))
        return argument_by_reference(cursor);
    unsigned *next = floats ? &cursor->vector : &cursor->general;
    unsigned needed = floats ? floats : howmany(shape->size, WORD);
    if (!floats && shape->alignment > WORD)
        *next = roundup(*next, 2);
    if (*next + needed > ARGUMENT_REGISTERS) {
        *next = ARGUMENT_REGISTERS;
        return argument_on_stack(cursor, shape);
    }
    struct placement placement = {0};
    while (needed--)
        placement_add_register(&placement, (floats ? DWARF_V0 : 0) + (*next)++,
                               floats ? shape->scalars[0].size : WORD);
    return placement;
}

bool vector_register_read(pid_t tid, unsigned dwarf_register, uint8_t bytes[VECTOR_REGISTER_SIZE])
{
    struct user_fpsimd_struct all;
    unsigned number = dwarf_register - DWARF_V0;
    if (number >= VECTOR_COUNT ||
        ptrace(PTRACE_GETREGSET, tid, NT_PRFPREG, &(struct iovec){&all, sizeof all}) < 0)
        return false;
    memcpy(bytes, &all.vregs[number], VECTOR_REGISTER_SIZE);
    return true;
}
