// What the samplers need to know about the architecture.
#pragma once

#include <stddef.h>

#include "probe/stub.h"
#include "registers.h"
// Gives DWARF_REGISTER_COUNT, DWARF_SP, DWARF_FP, DWARF_RETURN and PERF_REGISTER_MASK.
#include "register_numbers.h"

// The registers of one stack frame, by DWARF number.
struct frame_registers {
    uint64_t pc, flags;
    uint64_t values[DWARF_REGISTER_COUNT];
};

struct frame_registers frame_registers_of_thread(const struct registers *registers);
// `values` has one word for each bit of PERF_REGISTER_MASK.
struct frame_registers frame_registers_of_perf(const uint64_t *values);

// The code address in a saved return address, which some architectures sign.
static inline uint64_t return_address_plain(uint64_t saved)
{
    return stub_plain_address(saved);
}

// Whether this code returns from a signal handler, on an architecture that gives it no unwind
// table.
enum { TRAMPOLINE_SIZE = 8 };
bool is_bare_trampoline(const uint8_t code[TRAMPOLINE_SIZE]);
// How far above its stack pointer a register is saved. The one with the last number is the PC.
int64_t bare_trampoline_slot(int number);

// Runs dependent additions, of one cycle each, for about this many cycles. Returns how many.
uint64_t spend_cycles(uint64_t cycles);

enum fault_evidence { FAULT_NO, FAULT_MAYBE, FAULT_YES };
enum { FAULT_CODE_SIZE = 4 };

// Whether a thread that was found outside a system call was in the kernel for a page fault, or only
// just back. `code` is what stands at its PC, or NULL if that is not known.
enum fault_evidence stopped_in_fault(const struct frame_registers *registers, const uint8_t *code);
