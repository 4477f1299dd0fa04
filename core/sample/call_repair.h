// Hides from a traced thread that its system call was interrupted, whether by the sampler or by a
// signal that it has no handler for, and that would not have reached it untraced.
#pragma once

#include "tracee/tracee.h"

enum repair_kind { REPAIR_NONE, REPAIR_TRANSFER, REPAIR_WAIT };

// One for each thread. It takes over the thread's `resume`.
struct call_repair {
    enum repair_kind kind;
    struct syscall call; // the program's own
    int64_t since_ns;    // the latest time at which it can have begun
    bool interrupting;   // the stop that call_repair_interrupt asked for has yet to come

    // A transfer is finished by further calls.
    struct registers returning; // as the program's own call would return now
    uint64_t piece_size;

    // A wait is made again, and ended when its original time is up.
    int64_t deadline_ns;
    long timeout_result;
};

void call_repair_start(struct call_repair *repair, struct thread *thread);
// Use this in place of thread_interrupt.
void call_repair_interrupt(struct call_repair *repair, struct thread *thread);

// For EVENT_INTERRUPTED and EVENT_SIGNAL. A call in progress began no later than `since_ns`.
void call_repair_on_stop(struct call_repair *repair, struct thread *thread, int64_t since_ns);
void call_repair_on_syscall_entry(struct call_repair *repair, struct thread *thread);
void call_repair_on_syscall_exit(struct call_repair *repair, struct thread *thread);
void call_repair_on_tick(const struct call_repair *repair, struct thread *thread, int64_t now);

// Whether a stopped thread has taken, or will take as it resumes, a signal that was meant to be
// ignored and may have woken another thread. That one would get EINTR, and make no stop.
bool may_take_signal_of_another(struct thread *thread);

// Does what can be done for a thread that will not be seen again.
void call_repair_on_release(struct call_repair *repair, struct thread *thread);
