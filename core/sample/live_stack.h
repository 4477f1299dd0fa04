// Completes a stack that is deeper than the copy in a perf sample, from the running process.
#pragma once

#include "sample/unwind.h"

// The last stack that was completed. Empty when zeroed.
struct live_stack {
    pid_t tid; // set it to 0 when the frames are no longer fresh
    call_stack frames;
};

// Goes on from where the copy ended. On failure the stack is left as it was.
bool live_stack_complete(struct live_stack *last, struct unwinder *unwinder, pid_t tid);
