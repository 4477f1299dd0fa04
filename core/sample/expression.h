// The DWARF expressions that unwind tables use.
#pragma once

#include <elfutils/libdw.h>

#include "arch/sampling.h"
#include "sample/stack_memory.h"

struct expression {
    const Dwarf_Op *operations;
    size_t count;
};

// Fails on memory that cannot be read, and on operations that no compiler puts in unwind tables.
bool expression_evaluate(struct expression expression, const struct frame_registers *registers,
                         uint64_t cfa, struct stack_memory *memory, uint64_t *result);
