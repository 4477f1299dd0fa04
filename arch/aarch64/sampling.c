// The AArch64 side of arch/sampling.h. DWARF, ptrace and perf_event order the registers alike.
#include "arch/sampling.h"

#include <signal.h>
#include <string.h>

#include "fields.h"

struct frame_registers frame_registers_of_thread(const struct registers *registers)
{
    struct frame_registers frame = {.pc = registers->user.pc};
    memcpy(frame.values, registers->user.regs, sizeof registers->user.regs);
    frame.values[DWARF_SP] = registers->user.sp;
    frame.values[DWARF_PC] = registers->user.pc;
    return frame;
}

struct frame_registers frame_registers_of_perf(const uint64_t *values)
{
    struct frame_registers frame = {.pc = values[PERF_REG_ARM64_PC]};
    memcpy(frame.values, values, sizeof frame.values);
    return frame;
}

bool is_bare_trampoline(const uint8_t code[TRAMPOLINE_SIZE])
{
    static const uint32_t sigreturn[] = {0xd2801168, 0xd4000001}; // mov x8, #139; svc #0
    return memcmp(code, sigreturn, sizeof sigreturn) == 0;
}

int64_t bare_trampoline_slot(int number)
{
    return (int64_t)(sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.regs) +
                     number * sizeof(uint64_t));
}

uint64_t spend_cycles(uint64_t cycles)
{
    enum { ADDS_PER_ROUND = 512 };
    uint64_t rounds = cycles / ADDS_PER_ROUND + 1;
    uint64_t left = 1;
    uint64_t right = rounds;
    for (uint64_t round = 0; round < rounds; round++)
        __asm__ volatile(".rept %c2\n add %0, %0, %1\n add %1, %1, %0\n .endr"
                         : "+r"(left), "+r"(right)
                         : "i"(ADDS_PER_ROUND / 2));
    return rounds * ADDS_PER_ROUND;
}

// A fault leaves no mark in the registers, so any load or store may have made one.
enum fault_evidence stopped_in_fault(const struct frame_registers *registers, const uint8_t *code)
{
    (void)registers;
    enum { CLASS_MASK = 0x0a000000, LOAD_OR_STORE = 0x08000000 };
    const uint32_t dc_zva = 0xd50b7420, sve_memory = 0x84000000;
    if (!code)
        return FAULT_MAYBE;
    uint32_t word = word_at(code);
    bool accesses = (word & CLASS_MASK) == LOAD_OR_STORE || (word & ~0x1fU) == dc_zva ||
                    (word & 0x9e000000) == sve_memory;
    return accesses ? FAULT_MAYBE : FAULT_NO;
}
