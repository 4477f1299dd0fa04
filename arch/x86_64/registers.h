// The general registers of a stopped x86-64 thread, as NT_PRSTATUS lays them out.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#define ARCH_NAME "x86_64"

enum {
    INSTRUCTION_ALIGNMENT = 1,
    LONGEST_INSTRUCTION = 15,
    SYSCALL_LENGTH = 2,
    BREAKPOINT = 0xcc,
    BREAKPOINT_LENGTH = 1,
    BREAKPOINT_ADVANCE = 1, // how far past a breakpoint the PC is when it traps
    CALL_PUSHES = 8,        // bytes
    RED_ZONE = 128,         // bytes below the stack pointer that a function may use
    ALL_FLAGS = 0x3f,
    STUB_SIZE = 24,
    MOST_GROWTH = 5, // of an instruction when it is copied and guarded
};

struct registers {
    struct user_regs_struct user;
};

static inline uint64_t registers_pc(const struct registers *registers)
{
    return registers->user.rip;
}

static inline void registers_set_pc(struct registers *registers, uint64_t pc)
{
    registers->user.rip = pc;
}

static inline uint64_t registers_sp(const struct registers *registers)
{
    return registers->user.rsp;
}

// Where a call leaves the return address, if it pushes nothing.
static inline uint64_t registers_link(const struct registers *registers)
{
    (void)registers;
    return 0;
}

// Copied code makes unaligned accesses of its own. The JVM checks alignment while it probes the
// CPU.
static inline bool registers_suit_copied_code(const struct registers *registers)
{
    enum { ALIGNMENT_CHECK = 1 << 18 };
    return !(registers->user.eflags & ALIGNMENT_CHECK);
}

// The register through which copied code finds its thread's lane.
static inline uint64_t registers_lane(const struct registers *registers)
{
    return registers->user.gs_base;
}

static inline void registers_set_lane(struct registers *registers, uint64_t lane)
{
    registers->user.gs_base = lane;
}

// Moves a thread that has just made a system call, as if it had made it from there.
static inline void registers_move_syscall(struct registers *registers, uint64_t pc)
{
    registers->user.rip = registers->user.rcx = pc;
}

enum registers_status { REGISTERS_READ, REGISTERS_FOREIGN, REGISTERS_UNAVAILABLE };

enum registers_status registers_fetch(pid_t tid, struct registers *registers);
bool registers_store(pid_t tid, const struct registers *registers);
