// The general registers of a stopped AArch64 thread, as NT_PRSTATUS lays them out.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#define ARCH_NAME "aarch64"
#define BREAKPOINT 0xd4200000U // brk #0

enum {
    INSTRUCTION_ALIGNMENT = 4,
    LONGEST_INSTRUCTION = 4,
    SYSCALL_LENGTH = 4,
    BREAKPOINT_LENGTH = 4,
    BREAKPOINT_ADVANCE = 0, // how far past a breakpoint the PC is when it traps
    CALL_PUSHES = 0,        // bytes
    RED_ZONE = 16,          // the ABI has none, but Go keeps a frame pointer there
    ALL_FLAGS = 0,          // copied code never touches the flags, so they are not tracked
    STUB_SIZE = 32,
    MOST_GROWTH = 13, // of an instruction when it is copied and guarded

    LANE_REGISTER = 18,
    LINK_REGISTER = 30,
    BRANCH_TYPE_BITS = 3 << 10, // of PSTATE: what BTI is to check at the next instruction
};

struct registers {
    struct user_regs_struct user;
    int syscall; // NT_ARM_SYSTEM_CALL: -1 outside a call, and at the stops for signals
};

static inline uint64_t registers_pc(const struct registers *registers)
{
    return registers->user.pc;
}

static inline void registers_set_pc(struct registers *registers, uint64_t pc)
{
    registers->user.pc = pc;
    registers->user.pstate &= ~(uint64_t)BRANCH_TYPE_BITS;
}

static inline uint64_t registers_sp(const struct registers *registers)
{
    return registers->user.sp;
}

// Where a call leaves the return address, if it pushes nothing.
static inline uint64_t registers_link(const struct registers *registers)
{
    return registers->user.regs[LINK_REGISTER];
}

static inline bool registers_suit_copied_code(const struct registers *registers)
{
    (void)registers;
    return true;
}

// The register through which copied code finds its thread's lane.
static inline uint64_t registers_lane(const struct registers *registers)
{
    return registers->user.regs[LANE_REGISTER];
}

static inline void registers_set_lane(struct registers *registers, uint64_t lane)
{
    registers->user.regs[LANE_REGISTER] = lane;
}

// Moves a thread that has just made a system call, as if it had made it from there.
static inline void registers_move_syscall(struct registers *registers, uint64_t pc)
{
    registers_set_pc(registers, pc);
}

enum registers_status { REGISTERS_READ, REGISTERS_FOREIGN, REGISTERS_UNAVAILABLE };

enum registers_status registers_fetch(pid_t tid, struct registers *registers);
bool registers_store(pid_t tid, const struct registers *registers);
