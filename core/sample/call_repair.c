// The kernel restarts most calls by itself. The others fail with EINTR or return a short count.
//
// EINTR becomes ERESTARTNOHAND, which the kernel restarts unless a handler runs, and otherwise
// turns back into EINTR: just what would have happened untraced.
//
// Where the stop for a signal no longer shows the call, every call is traced and repaired at its end.
#include "sample/call_repair.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "arch/sampling.h"
#include "base/clock.h"
#include "sample/proc_file.h"
#include "sample/transfers.h"

// The calls that would start their timeout afresh.
static const struct timed_wait {
    long number;
    int position;   // of the timeout
    bool in_memory; // a timespec, not milliseconds
    long timeout_result;
} timed_waits[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, false, 0},
#endif
    {SYS_epoll_pwait, 3, false, 0},          {SYS_epoll_pwait2, 3, true, 0},
    {SYS_rt_sigtimedwait, 2, true, -EAGAIN}, {SYS_semtimedop, 3, true, -EAGAIN},
    {SYS_io_getevents, 4, true, 0},          {SYS_io_pgetevents, 4, true, 0},
};

// Negative if the call waits for ever, or as good as.
static int64_t timeout_ns(struct thread *thread, const struct timed_wait *wait, uint64_t argument)
{
    if (!wait->in_memory)
        return (int64_t)(int)argument * NS_PER_MS;
    struct timespec time;
    if (!argument || thread_read(thread, argument, &time, sizeof time) != sizeof time ||
        time.tv_sec > INT32_MAX)
        return -1;
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static void become(struct call_repair *repair, struct thread *thread, enum repair_kind kind)
{
    repair->kind = kind;
    thread->resume =
        kind != REPAIR_NONE || signal_stops_forget_calls ? RESUME_TO_SYSCALL : RESUME_RUN;
}

void call_repair_start(struct call_repair *repair, struct thread *thread)
{
    become(repair, thread, REPAIR_NONE);
}

void call_repair_interrupt(struct call_repair *repair, struct thread *thread)
{
    repair->interrupting = true;
    thread_interrupt(thread);
}

static void keep_deadline(struct call_repair *repair, struct thread *thread)
{
    struct syscall call = repair->call;
    for (const struct timed_wait *wait = timed_waits; wait < timed_waits + COUNT_OF(timed_waits);
         wait++) {
        int64_t timeout = wait->number == call.number
                              ? timeout_ns(thread, wait, call.arguments[wait->position])
                              : -1;
        if (timeout >= 0) {
            repair->deadline_ns = repair->since_ns + timeout;
            repair->timeout_result = wait->timeout_result;
            become(repair, thread, REPAIR_WAIT);
        }
    }
}

static bool was_interrupted(const struct registers *registers)
{
    long number = syscall_in_progress(registers).number;
    long result = syscall_result(registers);
    // close has done its work even when it says EINTR.
    return number >= 0 && number != SYS_close && (result == -EINTR || result == -ERESTARTNOHAND);
}

static void restart(struct thread *thread)
{
    syscall_set_result(thread_change_registers(thread), -ERESTARTNOHAND);
}

static bool handler_follows(const struct thread *thread)
{
    static const char label[] = "\nSigCgt:";
    struct proc_file status;
    if (!thread->signal || !proc_file_read(&status, "/proc/%d/status", thread->tid))
        return false;
    const char *caught = strstr(status.text, label);
    return !caught || strtoull(caught + strlen(label), NULL, 16) & SIGNAL_BIT(thread->signal);
}

// Has the thread move the next piece of the call that it is returning from, if any is due.
static void go_on(struct call_repair *repair, struct thread *thread)
{
    const struct registers *registers = thread_registers(thread);
    long done = syscall_result(registers);
    struct transfer_rest rest;
    if (done <= 0 || !transfer_rest(thread, repair->call, done, &rest) || handler_follows(thread))
        return;
    repair->returning = *registers;
    repair->piece_size = rest.size;
    syscall_prepare(thread_change_registers(thread), registers_pc(registers) - SYSCALL_LENGTH,
                    rest.call);
    become(repair, thread, REPAIR_TRANSFER);
}

static void give_up(struct call_repair *repair, struct thread *thread)
{
    if (repair->kind == REPAIR_TRANSFER)
        registers_return_to(thread_change_registers(thread), &repair->returning);
    become(repair, thread, REPAIR_NONE);
}

void call_repair_on_stop(struct call_repair *repair, struct thread *thread, int64_t since_ns)
{
    repair->interrupting = false;
    if (repair->kind != REPAIR_NONE) {
        if (handler_follows(thread))
            give_up(repair, thread);
        return;
    }
    const struct registers *registers = thread_registers(thread);
    repair->call = syscall_in_progress(registers);
    repair->since_ns = since_ns;
    if (!was_interrupted(registers)) {
        go_on(repair, thread);
    } else if (!handler_follows(thread)) {
        restart(thread);
        keep_deadline(repair, thread);
    }
}

// A piece that a signal cut short looks, once the registers are back, like the program's own call
// cut short, and the stop for that signal takes it up again.
static void end_piece(struct call_repair *repair, struct thread *thread)
{
    long moved = syscall_result(thread_registers(thread));
    if (moved > 0)
        syscall_set_result(&repair->returning, syscall_result(&repair->returning) + moved);
    give_up(repair, thread);
    if (moved > 0 && (uint64_t)moved == repair->piece_size)
        go_on(repair, thread);
}

static void end_wait(struct call_repair *repair, struct thread *thread)
{
    if (!was_interrupted(thread_registers(thread))) {
        give_up(repair, thread);
    } else if (now_ns() >= repair->deadline_ns) {
        syscall_set_result(thread_change_registers(thread), repair->timeout_result);
        give_up(repair, thread);
        // epoll_pwait puts its signal mask back only on the way through signal delivery.
        thread_interrupt(thread);
    } else {
        restart(thread);
        thread_interrupt(thread); // that is also where the kernel acts on ERESTARTNOHAND
    }
}

void call_repair_on_syscall_entry(struct call_repair *repair, struct thread *thread)
{
    if (repair->kind != REPAIR_NONE)
        return;
    repair->call = syscall_in_progress(thread_registers(thread));
    repair->since_ns = now_ns();
}

static bool has_signal(struct thread *thread, unsigned queue)
{
    siginfo_t pending[8];
    struct __ptrace_peeksiginfo_args range = {.flags = queue, .nr = COUNT_OF(pending)};
    long count = ptrace(PTRACE_PEEKSIGINFO, thread->tid, &range, pending);
    uint64_t signals = 0;
    for (long index = 0; index < count; index++)
        signals |= SIGNAL_BIT(pending[index].si_signo);
    return signals && signals & ~thread_signal_mask(thread);
}

// Whether a handler follows is not known yet. The kernel or the next stop will see to that.
static void end_traced_call(struct call_repair *repair, struct thread *thread)
{
    const struct registers *registers = thread_registers(thread);
    if (was_interrupted(registers)) {
        restart(thread);
        keep_deadline(repair, thread);
        thread_interrupt(thread);
    } else if (syscall_result(registers) > 0 &&
               (repair->interrupting || has_signal(thread, 0) ||
                has_signal(thread, PTRACE_PEEKSIGINFO_SHARED))) {
        go_on(repair, thread);
    }
}

void call_repair_on_syscall_exit(struct call_repair *repair, struct thread *thread)
{
    if (repair->kind == REPAIR_TRANSFER)
        end_piece(repair, thread);
    else if (repair->kind == REPAIR_WAIT)
        end_wait(repair, thread);
    if (signal_stops_forget_calls && repair->kind == REPAIR_NONE)
        end_traced_call(repair, thread);
    repair->interrupting = false;
}

void call_repair_on_tick(const struct call_repair *repair, struct thread *thread, int64_t now)
{
    if (repair->kind == REPAIR_WAIT && now >= repair->deadline_ns)
        thread_interrupt(thread);
}

bool may_take_signal_of_another(struct thread *thread)
{
    if (thread->process->threads == 1)
        return false;
    return (thread->signal && !handler_follows(thread)) ||
           has_signal(thread, PTRACE_PEEKSIGINFO_SHARED);
}

void call_repair_on_release(struct call_repair *repair, struct thread *thread)
{
    give_up(repair, thread);
    if (was_interrupted(thread_registers(thread)))
        restart(thread);
}
