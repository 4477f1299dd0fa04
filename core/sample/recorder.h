// Turns the call stacks of one run into rows of `frames` and `samples`, equal ones into one row.
#pragma once

#include "sample/unwind.h"

// Narrows a run to some of its samples.
struct sample_gate {
    // How many of the innermost frames to keep; 0 to drop the sample. `ns` is when it was taken.
    size_t (*frames_to_keep)(void *context, pid_t tid, int64_t ns, const call_stack *stack,
                             bool complete);
    void *context;
};

// Set the first four fields and zero the rest.
struct recorder {
    struct profile *profile;
    struct modules *modules;
    row_id run;
    const struct sample_gate *gate; // or NULL

    struct sites sites;
    struct map frames;  // by caller and site
    struct map samples; // by event and thread, and frame
    uint64_t stacks;
};

row_id recorder_add_event(struct recorder *recorder, const char *name, bool precise, int frequency);

// Cuts a stack down to what the gate keeps. Returns whether that is complete.
bool recorder_narrow(struct recorder *recorder, pid_t tid, int64_t ns, call_stack *stack,
                     bool complete);

// Adds one sample of weight 0, and returns the row that holds it.
row_id recorder_add_sample(struct recorder *recorder, row_id event, row_id thread,
                           const call_stack *stack, bool complete);

void recorder_scale(struct recorder *recorder, row_id event, double factor);
// Turns the event's weights from nanoseconds into cycles, measuring the clock if it has samples.
void recorder_estimate_cycles(struct recorder *recorder, row_id event,
                              int64_t (*measure)(int frequency));

void recorder_free(struct recorder *recorder);
