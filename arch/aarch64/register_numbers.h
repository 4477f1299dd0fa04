// How DWARF and perf_event number the AArch64 registers.
#pragma once

#include <asm/perf_regs.h>
#include <stdint.h>

enum { DWARF_FP = 29, DWARF_RETURN = 30, DWARF_SP = 31, DWARF_PC = 32, DWARF_REGISTER_COUNT = 33 };

// x0 to x30, the stack pointer and the PC.
#define PERF_REGISTER_MASK ((UINT64_C(2) << PERF_REG_ARM64_PC) - 1)
