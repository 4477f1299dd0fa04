#include "tracee/stop.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"

enum { SYSCALL_TRAP = SIGTRAP | 0x80 }; // with PTRACE_O_TRACESYSGOOD

static enum stop_kind classify(const siginfo_t *status)
{
    if (status->si_code != CLD_TRAPPED && status->si_code != CLD_STOPPED)
        return STOP_ENDED;
    int signal = status->si_status & 0xff;
    switch (status->si_status >> 8) {
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        return STOP_CREATED;
    case PTRACE_EVENT_EXEC:
        return STOP_EXEC;
    case PTRACE_EVENT_EXIT:
        return STOP_EXITING;
    case PTRACE_EVENT_STOP:
        return signal == SIGTRAP ? STOP_INTERRUPT : STOP_GROUP;
    default:
        return signal == SYSCALL_TRAP ? STOP_SYSCALL : STOP_SIGNAL;
    }
}

static struct stop look(pid_t tid, int flags)
{
    siginfo_t status = {0};
    flags |= WEXITED | WNOWAIT | __WALL | __WNOTHREAD;
    if (TEMP_FAILURE_RETRY(waitid(tid ? P_PID : P_ALL, tid, &status, flags)) < 0)
        return (struct stop){STOP_ENDED, tid};
    return (struct stop){status.si_pid ? classify(&status) : STOP_NONE, status.si_pid};
}

struct stop stop_peek(pid_t tid)
{
    return look(tid, WNOHANG);
}

struct stop stop_await(pid_t tid, int64_t deadline_ns)
{
    if (deadline_ns == NO_DEADLINE)
        return look(tid, 0);

    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    for (int64_t left; (left = deadline_ns - now_ns()) > 0;) {
        struct stop stop = stop_peek(tid);
        if (stop.kind != STOP_NONE)
            return stop;
        struct timespec timeout = timespec_of(left);
        sigtimedwait(&child_signal, NULL, &timeout);
    }
    return stop_peek(tid);
}

void stop_take(pid_t tid)
{
    waitpid(tid, NULL, __WALL | WNOHANG);
}

bool thread_request(struct thread *thread, int request, uintptr_t address, uintptr_t data)
{
    if (!thread->vanished && ptrace(request, thread->tid, address, data) == 0)
        return true;
    if (!thread->vanished && errno != ESRCH)
        fail("ptrace request %#x was refused: %m", request);
    thread->vanished = true;
    return false;
}

void thread_go(struct thread *thread, int request, int signal)
{
    if (thread->registers_changed && !thread->vanished)
        thread->vanished = !registers_store(thread->tid, &thread->registers);
    thread->registers_changed = thread->registers_known = thread->at_signal_stop = false;
    thread_request(thread, request, 0, signal);
}
