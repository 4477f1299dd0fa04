// The x86-64 side of arch/sampling.h.
#include "arch/sampling.h"

#include <asm/processor-flags.h>

struct frame_registers frame_registers_of_thread(const struct registers *registers)
{
    const struct user_regs_struct *user = &registers->user;
    return (struct frame_registers){
        .pc = user->rip,
        .flags = user->eflags,
        .values = {user->rax, user->rdx, user->rcx, user->rbx, user->rsi, user->rdi, user->rbp,
                   user->rsp, user->r8, user->r9, user->r10, user->r11, user->r12, user->r13,
                   user->r14, user->r15, user->rip},
    };
}

struct frame_registers frame_registers_of_perf(const uint64_t *values)
{
    const uint64_t *numbered = values + PERF_REG_X86_FLAGS + 1; // r8 and up
    return (struct frame_registers){
        .pc = values[PERF_REG_X86_IP],
        .flags = values[PERF_REG_X86_FLAGS],
        .values = {values[PERF_REG_X86_AX], values[PERF_REG_X86_DX], values[PERF_REG_X86_CX],
                   values[PERF_REG_X86_BX], values[PERF_REG_X86_SI], values[PERF_REG_X86_DI],
                   values[PERF_REG_X86_BP], values[PERF_REG_X86_SP], numbered[0], numbered[1],
                   numbered[2], numbered[3], numbered[4], numbered[5], numbered[6], numbered[7],
                   values[PERF_REG_X86_IP]},
    };
}

bool is_bare_trampoline(const uint8_t code[TRAMPOLINE_SIZE])
{
    (void)code;
    return false;
}

int64_t bare_trampoline_slot(int number)
{
    (void)number;
    return 0;
}

uint64_t spend_cycles(uint64_t cycles)
{
    enum { ADDS_PER_ROUND = 128 };
    uint64_t rounds = cycles / ADDS_PER_ROUND + 1;
    uint64_t left = 1;
    uint64_t right = rounds;
    // Golden Cove and later add constants while renaming, so both operands keep changing.
    for (uint64_t round = 0; round < rounds; round++)
        __asm__ volatile(".rept %c2\n add %0, %1\n add %1, %0\n .endr"
                         : "+r"(left), "+r"(right)
                         : "i"(ADDS_PER_ROUND / 2)
                         : "cc");
    return rounds * ADDS_PER_ROUND;
}

static bool repeats(const uint8_t code[FAULT_CODE_SIZE])
{
    enum { REPNE = 0xf2, REP = 0xf3, OPERAND_SIZE = 0x66, REX = 0x40, MOVS = 0xa4, SCAS = 0xaf };
    bool prefixed = false;
    for (size_t index = 0; index < FAULT_CODE_SIZE; index++) {
        uint8_t byte = code[index];
        if (byte == REP || byte == REPNE)
            prefixed = true;
        else if (byte != OPERAND_SIZE && (byte & 0xf0) != REX)
            return prefixed && byte >= MOVS && byte <= SCAS;
    }
    return false;
}

// A fault saves the flags with RF set. An interrupt does so only in the middle of a `rep`.
enum fault_evidence stopped_in_fault(const struct frame_registers *registers, const uint8_t *code)
{
    if (!(registers->flags & X86_EFLAGS_RF))
        return FAULT_NO;
    return !code || repeats(code) ? FAULT_MAYBE : FAULT_YES;
}
