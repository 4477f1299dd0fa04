#include "registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum registers_status registers_fetch(pid_t tid, struct registers *registers)
{
    struct iovec general = {&registers->user, sizeof registers->user};
    struct iovec syscall = {&registers->syscall, sizeof registers->syscall};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &general) < 0)
        return REGISTERS_UNAVAILABLE;
    if (ptrace(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, &syscall) < 0)
        registers->syscall = -1;
    return general.iov_len == sizeof registers->user ? REGISTERS_READ : REGISTERS_FOREIGN;
}

bool registers_store(pid_t tid, const struct registers *registers)
{
    struct iovec general = {(void *)&registers->user, sizeof registers->user};
    return ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general) == 0;
}
