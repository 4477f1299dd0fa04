// The event loop: turns each stop into an event for the collector, then resumes the thread.
#include <errno.h>
#include <sys/param.h>
#include <sys/ptrace.h>

#include "base/clock.h"
#include "tracee/handover.h"
#include "tracee/job.h"
#include "tracee/permission.h"
#include "tracee/waiter.h"

enum {
    TRACE_OPTIONS = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                    PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                    PTRACE_O_EXITKILL,
};

struct loop {
    struct family family;
    struct collector_hooks *hooks;
    struct child child;
    struct outcome *outcome;
    struct map early_stops;  // new threads that stopped before their creators reported them
    VEC(pid_t) held_callers; // until a handover is complete
    bool program_started, program_ended;
    pid_t first_stopped; // the thread that brought the news of the program's job-control stop
    int stop_signal;     // delivered to the program since its last such stop
    int64_t alarm_ns;    // no later than that of any repair
};

static void tell(struct loop *loop, struct event event)
{
    // Until its exec, the child runs luacpi's own code.
    if (loop->program_started)
        loop->hooks->handle(loop->hooks->collector, &event);
}

static void remove_thread(struct loop *loop, struct thread *thread)
{
    thread->in_exec = false;
    tell(loop, (struct event){.kind = EVENT_GONE, .thread = thread});
    family_remove(&loop->family, thread);
}

static void resume(struct loop *loop, struct thread *thread)
{
    static const int requests[] = {[RESUME_RUN] = PTRACE_CONT,
                                   [RESUME_STEP] = PTRACE_SINGLESTEP,
                                   [RESUME_TO_SYSCALL] = PTRACE_SYSCALL};
    int signal = thread->signal;
    thread->signal = 0;
    if (signal >= SIGSTOP && signal <= SIGTTOU && thread->process->pid == loop->child.pid)
        loop->stop_signal = signal;
    if (thread->detach) {
        family_record_name(&loop->family, thread);
        thread_go(thread, PTRACE_DETACH, signal);
        if (!thread->vanished)
            remove_thread(loop, thread);
        return;
    }
    enum resume how =
        thread->in_exec || thread->repair.under_way ? RESUME_TO_SYSCALL : thread->resume;
    thread->in_syscall &= how == RESUME_TO_SYSCALL;
    thread->stops_soon =
        thread->resume != RESUME_RUN && !thread->in_syscall && !thread->exiting && !signal;
    thread_go(thread, requests[how], signal);
}

static void tell_and_resume(struct loop *loop, enum event_kind kind, struct thread *thread)
{
    tell(loop, (struct event){.kind = kind, .thread = thread});
    resume(loop, thread);
}

static pid_t event_message(struct thread *thread)
{
    unsigned long message = 0;
    thread_request(thread, PTRACE_GETEVENTMSG, 0, (uintptr_t)&message);
    return (pid_t)message;
}

static void on_created(struct loop *loop, struct thread *creator)
{
    pid_t tid = event_message(creator);
    if (creator->vanished)
        return;
    union map_value *early = map_slot(&loop->early_stops, tid, 0);
    enum stop_kind first = early->number ? early->number : stop_await(tid, NO_DEADLINE).kind;
    early->number = 0;

    if (first == STOP_INTERRUPT || first == STOP_GROUP) {
        struct thread *thread = family_add(&loop->family, tid, creator);
        thread->resume = creator->resume;
        tell(loop, (struct event){.kind = EVENT_BORN, .thread = thread, .creator = creator});
        thread->process->released |= loop->program_ended;
        if (first == STOP_GROUP || thread->process->released)
            thread_interrupt(thread); // to come back and be dealt with
        resume(loop, thread);
    }
    resume(loop, creator);
}

// The kernel reports an exec under the process's ID, whichever thread made it.
static void on_exec(struct loop *loop, pid_t pid)
{
    stop_take(pid); // or ptrace refuses a thread whose ID has changed (Linux 5.13 and later)
    unsigned long former_tid = pid;
    ptrace(PTRACE_GETEVENTMSG, pid, 0, &former_tid);
    struct thread *thread = family_find(&loop->family, (pid_t)former_tid);
    struct thread *leader = family_find(&loop->family, pid);
    CHECK(thread);
    if (leader && leader != thread)
        remove_thread(loop, leader);
    thread->in_exec = true;
    tell(loop, (struct event){.kind = EVENT_GONE, .thread = thread});
    family_exec(&loop->family, thread);
    thread->vanished = false;
    loop->program_started = true;
    resume(loop, thread); // out of the system call, to where registers are the new program's
}

static void tell_of_call(struct loop *loop, struct thread *thread, bool was_under_repair)
{
    if (thread->repair.under_way)
        return;
    if (was_under_repair)
        tell(loop, (struct event){.kind = EVENT_REPAIRED, .thread = thread});
    if (thread->exit_untold)
        tell(loop, (struct event){.kind = EVENT_SYSCALL_EXIT, .thread = thread});
    thread->exit_untold = false;
}

static void on_syscall_entry(struct loop *loop, struct thread *thread)
{
    call_repair_on_entry(thread);
    if (thread->repair.alarm_ns)
        loop->alarm_ns = MIN(loop->alarm_ns, thread->repair.alarm_ns);
    if (thread->repair.under_way)
        return;
    tell(loop, (struct event){.kind = EVENT_SYSCALL_ENTRY, .thread = thread});
    sandbox_follow(thread, &thread->repair.call);
    handover_begin(thread);
}

static void on_syscall_exit(struct loop *loop, struct thread *thread)
{
    bool was_under_repair = thread->repair.under_way;
    thread->exit_untold |= !was_under_repair;
    call_repair_on_exit(thread);
    tell_of_call(loop, thread, was_under_repair);
    thread->interrupted = false;
}

static void on_syscall(struct loop *loop, struct thread *thread)
{
    if (thread->in_exec) {
        thread->in_exec = thread->in_syscall = false;
        thread_registers(thread); // finds out whether the program is foreign
        tell_and_resume(loop, EVENT_EXEC, thread);
        return;
    }
    thread->in_syscall = !thread->in_syscall;
    (thread->in_syscall ? on_syscall_entry : on_syscall_exit)(loop, thread);
    if (!thread->awaited)
        return resume(loop, thread);
    stop_take(thread->tid);
    VEC_PUSH(&loop->held_callers, thread->tid);
}

static void finish_handovers(struct loop *loop)
{
    for (size_t index = loop->held_callers.count; index-- > 0;) {
        struct thread *thread = family_find(&loop->family, loop->held_callers.items[index]);
        if (thread && thread->awaited && !handover_is_complete(thread))
            continue;
        loop->held_callers.items[index] = VEC_POP(&loop->held_callers);
        if (!thread || !thread->awaited)
            continue;
        thread->awaited = 0;
        if (thread->process->released)
            tell(loop, (struct event){.kind = EVENT_RELEASE, .thread = thread});
        resume(loop, thread);
    }
}

static void repair_call(struct loop *loop, struct thread *thread)
{
    struct call_repair *repair = &thread->repair;
    bool was_under_repair = repair->under_way;
    if (!was_under_repair) {
        *repair = (struct call_repair){.call = syscall_in_progress(thread_registers(thread)),
                                       .began_ns = now_ns()};
        if (thread->data || thread->sampled)
            loop->hooks->recall(thread, &repair->call, &repair->began_ns);
    }
    if (repair->call.number >= 0 && !thread->space->foreign)
        call_repair_on_stop(thread);
    tell_of_call(loop, thread, was_under_repair);
}

// For the stops on the way out of the kernel, where a thread takes its signals.
static void tell_unless_repairing(struct loop *loop, struct event event)
{
    struct thread *thread = event.thread;
    repair_call(loop, thread);
    if (!thread->repair.under_way)
        tell(loop, event);
    if (may_take_signal_of_another(thread))
        family_interrupt_running_siblings(thread);
    resume(loop, thread);
}

static void on_signal(struct loop *loop, struct thread *thread)
{
    struct event event = {.kind = EVENT_SIGNAL, .thread = thread};
    if (!thread_request(thread, PTRACE_GETSIGINFO, 0, (uintptr_t)&event.signal))
        return;
    thread->signal = event.signal.si_signo;
    thread->at_signal_stop = true;
    tell_unless_repairing(loop, event);
}

// A slow thread may report a stop that is already over, so each one needs a signal of its own.
static void follow_job_control(struct loop *loop, struct thread *thread, enum stop_kind kind)
{
    if (kind != STOP_GROUP && thread->tid == loop->first_stopped) {
        loop->first_stopped = 0;
        job_on_program_continue();
    } else if (kind == STOP_GROUP && !loop->first_stopped && loop->stop_signal &&
               thread->process->pid == loop->child.pid) {
        loop->first_stopped = thread->tid;
        job_on_program_stop(loop->stop_signal);
        loop->stop_signal = 0;
    }
}

static void on_interrupt(struct loop *loop, struct thread *thread, enum stop_kind kind)
{
    follow_job_control(loop, thread, kind);
    if (thread->process->released &&
        !thread_trap_is_pending(thread)) { // or it would kill one set free
        repair_call(loop, thread);
        call_repair_abandon(thread);
        tell_and_resume(loop, EVENT_RELEASE, thread);
    } else if (kind == STOP_GROUP) {
        thread_go(thread, PTRACE_LISTEN, 0);
    } else {
        thread->interrupted = false;
        tell_unless_repairing(loop, (struct event){.kind = EVENT_INTERRUPTED, .thread = thread});
    }
}

static void on_exiting(struct loop *loop, struct thread *thread)
{
    thread->vanished = thread->registers_known = thread->registers_changed = false;
    thread->exiting = true;
    thread->awaited = 0;
    // The end of a first thread is not reported while others live, which may be for ever.
    thread->detach = thread->tid == thread->process->pid && thread->tid != loop->child.pid &&
                     thread->process->threads > 1;
    call_repair_abandon(thread);
    family_record_name(&loop->family, thread);
    tell_and_resume(loop, EVENT_EXITING, thread);
}

static void on_ended(struct loop *loop, pid_t tid)
{
    struct thread *thread = family_find(&loop->family, tid);
    if (thread) {
        thread->vanished = true;
        remove_thread(loop, thread);
    }
    if (tid != loop->child.pid || loop->program_ended) {
        map_slot(&loop->early_stops, tid, 0)->number = 0;
        stop_take(tid);
        return;
    }
    launch_finish(&loop->child, loop->outcome);
    loop->program_ended = true;
    MAP_EACH (entry, &loop->family.threads) {
        struct thread *survivor = entry->value.pointer;
        if (!survivor->exiting)
            family_release(&loop->family, survivor->process, "it outlived the program");
    }
}

static void on_stranger(struct loop *loop, struct stop stop)
{
    if (stop.kind == STOP_EXITING) { // killed at birth
        ptrace(PTRACE_CONT, stop.tid, 0, 0);
        return;
    }
    map_slot(&loop->early_stops, stop.tid, 0)->number = stop.kind;
    stop_take(stop.tid);
}

static void dispatch(struct loop *loop, struct stop stop)
{
    if (stop.kind == STOP_ENDED)
        return on_ended(loop, stop.tid);
    if (stop.kind == STOP_EXEC)
        return on_exec(loop, stop.tid);
    struct thread *thread = family_find(&loop->family, stop.tid);
    if (!thread)
        return on_stranger(loop, stop);

    thread->stops_soon = false;
    bool was_interrupt = stop.kind == STOP_GROUP || stop.kind == STOP_INTERRUPT;
    if (thread->process->released && !was_interrupt)
        thread_interrupt(thread); // any stop uses up the last interrupt
    switch (stop.kind) {
    case STOP_SIGNAL:
        return on_signal(loop, thread);
    case STOP_SYSCALL:
        return on_syscall(loop, thread);
    case STOP_CREATED:
        return on_created(loop, thread);
    case STOP_EXITING:
        return on_exiting(loop, thread);
    default:
        return on_interrupt(loop, thread, stop.kind);
    }
}

// Ends the repeated waits whose time is up.
static void sound_alarms(struct loop *loop)
{
    loop->alarm_ns = NO_DEADLINE;
    int64_t now = now_ns();
    MAP_EACH (entry, &loop->family.threads) {
        struct thread *thread = entry->value.pointer;
        if (thread->repair.alarm_ns > now)
            loop->alarm_ns = MIN(loop->alarm_ns, thread->repair.alarm_ns);
        else if (thread->repair.alarm_ns)
            thread_interrupt(thread);
    }
}

static void attach(struct child *child)
{
    if (ptrace(PTRACE_SEIZE, child->pid, 0, TRACE_OPTIONS) == 0)
        return;
    const char *advice = ptrace_refusal_advice(child->pid, errno);
    launch_abandon(child);
    fail("cannot trace the program: %s.", advice);
}

void tracee_run(const struct launch *launch, struct collector_hooks *hooks, struct profile *profile,
                row_id run, struct outcome *outcome)
{
    struct loop loop = {.family = {.profile = profile, .run = run},
                        .hooks = hooks,
                        .child = launch_start(launch),
                        .outcome = outcome,
                        .alarm_ns = NO_DEADLINE};
    struct waiter waiter = waiter_new(&loop.family, hooks);
    attach(&loop.child);
    family_add(&loop.family, loop.child.pid, NULL);
    if (hooks->launched)
        hooks->launched(hooks->collector, &loop.child);
    launch_release(&loop.child);

    int64_t last_tick = now_ns();
    while (!loop.program_ended || loop.family.thread_count) {
        int64_t deadline = hooks->tick_ns ? last_tick + hooks->tick_ns : NO_DEADLINE;
        struct stop stop = waiter_next_stop(&waiter, MIN(deadline, loop.alarm_ns));
        CHECK(stop.kind != STOP_ENDED || stop.tid);
        if (stop.kind != STOP_NONE)
            dispatch(&loop, stop);
        finish_handovers(&loop);
        if (now_ns() >= loop.alarm_ns)
            sound_alarms(&loop);
        if (now_ns() >= deadline) {
            last_tick = now_ns();
            tell(&loop, (struct event){.kind = EVENT_TICK});
        }
    }
    // Their creators were killed in mid-call, so no collector ever made them fit to run.
    MAP_EACH (entry, &loop.early_stops) {
        kill((pid_t)entry->key, SIGKILL);
        ptrace(PTRACE_DETACH, (pid_t)entry->key, 0, 0);
    }
    VEC_FREE(&loop.held_callers);
    map_free(&loop.early_stops);
    map_free(&loop.family.threads);
}
