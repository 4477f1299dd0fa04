// Which perf events this machine grants, and how to open them.
#pragma once

#include <stdbool.h>

#include "sample/event_names.h"

struct named_event {
    const char *name;
    struct perf_event_attr attributes;
};

// The best event that gives cycles: precise cycles, plain cycles, or else CPU time.
struct named_event perf_cycles_event(int frequency);
struct perf_event_attr perf_instructions_event(void);

// Opens an event for one CPU, on the counters of that kind of core. Returns -1 and sets errno.
int perf_open(const struct perf_event_attr *attributes, pid_t pid, int cpu);

// Adds what makes an event give samples with `stack_size` bytes of stack.
void perf_ask_for_samples(struct perf_event_attr *attributes, uint32_t stack_size);

// 0 if an event can be opened, else the errno.
int perf_event_refusal(const struct perf_event_attr *attributes);
// The same for the least that the sampler needs, which is CPU-time samples and a ring.
int perf_clock_refusal(void);
// The cause of a refusal and the way out, valid until the next call.
const char *perf_refusal_advice(int error);

// The most samples per second that the kernel allows.
int perf_frequency_limit(void);
