// The registers and signal state of a stopped thread.
#include <sys/ptrace.h>

#include "tracee/stop.h"

const struct registers *thread_registers(struct thread *thread)
{
    if (!thread->registers_known && !thread->vanished) {
        enum registers_status status = registers_fetch(thread->tid, &thread->registers);
        thread->vanished = status == REGISTERS_UNAVAILABLE;
        thread->space->foreign |= status == REGISTERS_FOREIGN;
        thread->registers_known = true;
    }
    return &thread->registers;
}

struct registers *thread_change_registers(struct thread *thread)
{
    thread_registers(thread);
    thread->registers_changed = true;
    return &thread->registers;
}

void thread_interrupt(struct thread *thread)
{
    thread->interrupted = true;
    ptrace(PTRACE_INTERRUPT, thread->tid, 0, 0);
}

bool thread_trap_is_pending(struct thread *thread)
{
    siginfo_t signal;
    for (struct __ptrace_peeksiginfo_args next = {.nr = 1};
         ptrace(PTRACE_PEEKSIGINFO, thread->tid, &next, &signal) == 1; next.off++)
        if (signal.si_signo == SIGTRAP && signal.si_code > 0)
            return true;
    return false;
}

uint64_t thread_signal_mask(struct thread *thread)
{
    uint64_t mask = 0;
    thread_request(thread, PTRACE_GETSIGMASK, sizeof mask, (uintptr_t)&mask);
    return mask;
}

void thread_set_signal_mask(struct thread *thread, uint64_t mask)
{
    thread_request(thread, PTRACE_SETSIGMASK, sizeof mask, (uintptr_t)&mask);
}
