// The System V convention for x86-64.
#include "arch/arguments.h"

#include <elf.h>
#include <string.h>
#include <sys/param.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { WORD = 8, DWARF_XMM0 = 17, XMM_COUNT = 16, XMM_ARGUMENTS = 8, GENERAL_ARGUMENTS = 6 };

const struct argument_register argument_registers[] = {
    {"rdi", 5}, {"rsi", 4}, {"rdx", 1}, {"rcx", 2}, {"r8", 8}, {"r9", 9}, {0}};

// The ABI's class for each half of a value. Where two meet, the later one here wins.
enum role { ROLE_NONE, ROLE_SSE_UPPER, ROLE_SSE, ROLE_INTEGER, ROLE_X87, ROLE_MEMORY };

static enum role role_of_half(const struct type_shape *shape, size_t start)
{
    if (shape->size > 2 * WORD)
        return ROLE_MEMORY;
    enum role merged = ROLE_NONE;
    for (size_t index = 0; index < MIN(shape->count, SHAPE_SCALARS); index++) {
        struct scalar scalar = shape->scalars[index];
        if (scalar.offset % scalar.size)
            return ROLE_MEMORY;
        enum role own = scalar.kind == SCALAR_INTEGER                       ? ROLE_INTEGER
                        : scalar.kind == SCALAR_FLOAT && scalar.size > WORD ? ROLE_X87
                        : scalar.offset < start                             ? ROLE_SSE_UPPER
                                                                            : ROLE_SSE;
        if (scalar.offset < start + WORD && scalar.offset + scalar.size > start)
            merged = MAX(merged, own);
    }
    return merged;
}

struct argument_cursor arguments_begin(const struct type_shape *result)
{
    bool has_hidden_pointer = result->by_reference || role_of_half(result, 0) == ROLE_MEMORY;
    return (struct argument_cursor){.general = has_hidden_pointer};
}

struct placement argument_place(struct argument_cursor *cursor, const struct type_shape *shape)
{
    if (shape->by_reference)
        return argument_by_reference(cursor);
    struct argument_cursor after = *cursor;
    struct placement placement = {0};
    for (size_t start = 0; start < shape->size; start += WORD) {
        enum role role = role_of_half(shape, start);
        if (role == ROLE_NONE)
            placement.pieces[placement.count++].size = WORD;
        else if (role == ROLE_SSE_UPPER && placement.count)
            placement.pieces[0].size += WORD;
        else if (role == ROLE_SSE && after.vector < XMM_ARGUMENTS)
            placement_add_register(&placement, DWARF_XMM0 + after.vector++, WORD);
        else if (role == ROLE_INTEGER && after.general < GENERAL_ARGUMENTS)
            placement_add_register(&placement, argument_registers[after.general++].dwarf_register,
                                   WORD);
        else
            return argument_on_stack(cursor, shape);
    }
    *cursor = after;
    return placement;
}

bool vector_register_read(pid_t tid, unsigned dwarf_register, uint8_t bytes[VECTOR_REGISTER_SIZE])
{
    struct user_fpregs_struct all;
    unsigned number = dwarf_register - DWARF_XMM0;
    if (number >= XMM_COUNT ||
        ptrace(PTRACE_GETREGSET, tid, NT_PRFPREG, &(struct iovec){&all, sizeof all}) < 0)
        return false;
    memcpy(bytes, (uint8_t *)all.xmm_space + number * VECTOR_REGISTER_SIZE, VECTOR_REGISTER_SIZE);
    return true;
}
