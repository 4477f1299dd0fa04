// A process can have only one tracer. Where the program wants to be one (a debugger,
// LeakSanitizer), luacpi sets the process free first, and the call waits until it has.
#pragma once

#include "tracee/tracee.h"

// Whether the thread, which is about to make this call, may have to wait for a handover. A
// collector must see to it that such a call stops at its entry.
bool handover_may_follow(struct thread *thread, const struct syscall *call);

// For a collector that traces no calls unless it has to: whether the thread's executable imports
// ptrace or a leak checker.
bool handover_is_likely(const struct thread *thread);

// At the entry to a call: starts to release the process that it needs, if any, and sets `awaited`.
void handover_begin(struct thread *thread);
// Whether no thread of that process, but for the caller, is still traced.
bool handover_is_complete(const struct thread *caller);
