// The general registers of a stopped x86-64 thread, as NT_PRSTATUS lays them out.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

#define ARCH_NAME "x86_64"
enum { SYSCALL_LENGTH = 2 };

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

enum registers_status { REGISTERS_READ, REGISTERS_FOREIGN, REGISTERS_UNAVAILABLE };

enum registers_status registers_fetch(pid_t tid, struct registers *registers);
bool registers_store(pid_t tid, const struct registers *registers);
