#include "registers.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

enum registers_status registers_fetch(pid_t tid, struct registers *registers)
{
    struct iovec buffer = {&registers->user, sizeof registers->user};
    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &buffer) < 0)
        return REGISTERS_UNAVAILABLE;
    return buffer.iov_len == sizeof registers->user ? REGISTERS_READ : REGISTERS_FOREIGN;
}

bool registers_store(pid_t tid, const struct registers *registers)
{
    return ptrace(PTRACE_SETREGS, tid, 0, &registers->user) == 0;
}
