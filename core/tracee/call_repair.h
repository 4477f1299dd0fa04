// Hides from a traced thread that its system call was cut short, whether by luacpi or by a signal
// that it has no handler for, and that would not have woken it untraced.
//
// The thread makes the call again, or makes further calls for the rest of a transfer. While that is
// `under_way`, its stops are none of the collector's business.
#pragma once

#include "arch/syscalls.h"

struct thread;

struct call_repair {
    bool under_way;
    struct syscall call;        // the program's own
    int64_t began_ns;           // the latest time at which that can have begun
    struct registers returning; // as it would return now
    uint64_t piece_size;        // of a transfer; 0 while the call itself is made again
    int64_t alarm_ns;           // when the wait has to be ended, or 0
    int unexplained;            // EINTRs in a row with no signal in sight
};

void call_repair_on_entry(struct thread *thread);
void call_repair_on_exit(struct thread *thread);

// For a stop by a signal or an interrupt. Unless a repair is under way, set `call` and `began_ns`.
void call_repair_on_stop(struct thread *thread);

// Ends the repair of a thread that will not be seen again, as well as can be done.
void call_repair_abandon(struct thread *thread);

// Whether a stopped thread has taken, or will take as it resumes, a signal that was meant to be
// ignored and may have woken another thread. That one would get EINTR, and make no stop.
bool may_take_signal_of_another(struct thread *thread);
