// How DWARF and perf_event number the x86-64 registers.
#pragma once

#include <asm/perf_regs.h>
#include <stdint.h>

enum { DWARF_FP = 6, DWARF_SP = 7, DWARF_RETURN = 16, DWARF_REGISTER_COUNT = 17 };

// The general registers, the PC and the flags.
#define PERF_REGISTER_MASK                                                                         \
    (((UINT64_C(2) << PERF_REG_X86_FLAGS) - 1) | (UINT64_C(0xff) << PERF_REG_X86_R8))
