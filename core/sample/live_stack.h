// Completes a stack that is deeper than the copy in a perf sample, from the running process.
#pragma once

#include "sample/unwind.h"

// The deepest stack of a thread that agrees with its latest reading. Empty when zeroed.
struct known_stack {
    call_stack frames;
    int64_t read_ns;        // the time of that reading
    remote_address read_sp; // how deep it went
};

struct completion {
    pid_t tid;
    struct known_stack *known;
    int64_t sampled_ns; // no earlier than the sample: readings since then need not be repeated
    bool hurried;       // there is no time to read the process
};

// Goes on from where the copy ended. On failure the stack is left as it was.
bool live_stack_complete(struct unwinder *unwinder, struct completion request);
