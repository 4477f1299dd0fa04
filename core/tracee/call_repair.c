// The kernel restarts most calls by itself. The others fail with EINTR or return a short count.
#include "tracee/call_repair.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/proc_file.h"
#include "tracee/transfers.h"

// Another thread may have taken the signal. But a file system or a seccomp filter can say EINTR of
// its own accord, for ever.
enum { UNEXPLAINED_LIMIT = 8 };

// These come from a write that has failed, and would come again from any further one.
#define SIGNALS_OF_FAILED_WRITES (SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ))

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

static const struct timed_wait *timed_wait_of(const struct syscall *call)
{
    for (size_t index = 0; index < COUNT_OF(timed_waits); index++)
        if (timed_waits[index].number == call->number)
            return &timed_waits[index];
    return NULL;
}

// 0 if the call waits for ever, or as good as.
static int64_t deadline_ns(struct thread *thread)
{
    const struct call_repair *repair = &thread->repair;
    const struct timed_wait *wait = timed_wait_of(&repair->call);
    if (!wait)
        return 0;
    uint64_t timeout = repair->call.arguments[wait->position];
    if (!wait->in_memory)
        return (int)timeout < 0 ? 0 : repair->began_ns + (int64_t)(int)timeout * NS_PER_MS;
    struct timespec time;
    if (!timeout || thread_read(thread, timeout, &time, sizeof time) != sizeof time ||
        time.tv_sec > INT32_MAX)
        return 0;
    return repair->began_ns + timespec_ns(time);
}

static bool handler_follows(const struct thread *thread)
{
    struct proc_file caught;
    if (!thread->signal || !proc_status_read(&caught, thread->tid, "SigCgt"))
        return false;
    return !caught.text[0] || strtoull(caught.text, NULL, 16) & SIGNAL_BIT(thread->signal);
}

static bool has_signal(struct thread *thread, unsigned queue)
{
    siginfo_t pending[8];
    struct __ptrace_peeksiginfo_args range = {.flags = queue, .nr = COUNT_OF(pending)};
    long count = ptrace(PTRACE_PEEKSIGINFO, thread->tid, &range, pending);
    uint64_t signals = 0;
    for (long index = 0; index < count; index++)
        signals |= SIGNAL_BIT(pending[index].si_signo);
    signals &= ~SIGNALS_OF_FAILED_WRITES;
    return signals && signals & ~thread_signal_mask(thread);
}

static bool was_disturbed(struct thread *thread)
{
    return thread->interrupted || has_signal(thread, 0) ||
           has_signal(thread, PTRACE_PEEKSIGINFO_SHARED);
}

static long result_of(struct thread *thread)
{
    return syscall_result(thread_registers(thread));
}

static bool was_interrupted(struct thread *thread)
{
    const struct syscall *call = &thread->repair.call;
    if (result_of(thread) == -ERESTARTNOHAND)
        return timed_wait_of(call) != NULL;
    return result_of(thread) == -EINTR && call->number != SYS_close; // which has done its work
}

static void substitute(struct thread *thread, struct syscall call, uint64_t piece_size)
{
    struct registers *registers = thread_change_registers(thread);
    thread->repair.under_way = true;
    thread->repair.returning = *registers;
    thread->repair.piece_size = piece_size;
    syscall_prepare(registers, registers_pc(registers) - SYSCALL_LENGTH, call);
}

static void give_up(struct thread *thread)
{
    registers_return_to(thread_change_registers(thread), &thread->repair.returning);
    thread->repair.under_way = false;
    thread->repair.alarm_ns = 0;
}

static void wait_on(struct thread *thread)
{
    int64_t deadline = deadline_ns(thread);
    bool timed_out = deadline && now_ns() >= deadline;
    syscall_set_result(thread_change_registers(thread),
                       timed_out ? timed_wait_of(&thread->repair.call)->timeout_result : -EINTR);
    if (!timed_out)
        substitute(thread, thread->repair.call, 0);
}

static bool find_rest(struct thread *thread, struct transfer_rest *rest)
{
    return result_of(thread) > 0 &&
           transfer_rest(thread, thread->repair.call, result_of(thread), rest);
}

// A collector may make the thread stop again before it is back from the call.
static bool has_failed(struct thread *thread)
{
    struct registers *failed = &thread->after_failed_write;
    if (thread->signal && SIGNAL_BIT(thread->signal) & SIGNALS_OF_FAILED_WRITES)
        *failed = *thread_registers(thread);
    return memcmp(&failed->user, &thread_registers(thread)->user, sizeof failed->user) == 0;
}

void call_repair_on_stop(struct thread *thread)
{
    struct transfer_rest rest;
    if (thread->repair.under_way) {
        if (handler_follows(thread))
            give_up(thread);
    } else if (was_interrupted(thread)) {
        if (!handler_follows(thread))
            wait_on(thread);
    } else if (!has_failed(thread) && find_rest(thread, &rest) && !handler_follows(thread)) {
        substitute(thread, rest.call, rest.size);
    }
}

void call_repair_on_entry(struct thread *thread)
{
    struct call_repair *repair = &thread->repair;
    if (repair->under_way)
        repair->alarm_ns = deadline_ns(thread);
    else
        *repair = (struct call_repair){.call = syscall_in_progress(thread_registers(thread)),
                                       .began_ns = now_ns()};
}

// Returns whether the piece was moved whole.
static bool end_piece(struct thread *thread)
{
    struct call_repair *repair = &thread->repair;
    long moved = result_of(thread);
    if (moved > 0)
        syscall_set_result(&repair->returning, syscall_result(&repair->returning) + moved);
    give_up(thread);
    return moved > 0 && (uint64_t)moved == repair->piece_size;
}

// Whether a handler follows is not known yet. If one does, the stop for its signal gives up.
void call_repair_on_exit(struct thread *thread)
{
    struct call_repair *repair = &thread->repair;
    if (syscall_in_progress(thread_registers(thread)).number < 0) // rt_sigreturn has no result
        return;
    bool whole = repair->under_way && repair->piece_size && end_piece(thread);
    repair->under_way = false;
    repair->alarm_ns = 0;
    struct transfer_rest rest;
    if (was_interrupted(thread)) {
        repair->unexplained = was_disturbed(thread) ? 0 : repair->unexplained + 1;
        if (repair->unexplained >= UNEXPLAINED_LIMIT)
            return;
        wait_on(thread);
        thread_interrupt(thread); // epoll_pwait restores its mask only on the way through a stop
    } else if (find_rest(thread, &rest) && (whole || was_disturbed(thread))) {
        substitute(thread, rest.call, rest.size);
    }
}

// A wait starts afresh, with no one to end it early.
void call_repair_abandon(struct thread *thread)
{
    if (thread->repair.under_way && (thread->repair.piece_size || thread->exiting))
        give_up(thread);
    thread->repair.under_way = false;
}

bool may_take_signal_of_another(struct thread *thread)
{
    if (thread->process->threads == 1)
        return false;
    return (thread->signal && !handler_follows(thread)) ||
           has_signal(thread, PTRACE_PEEKSIGINFO_SHARED);
}
