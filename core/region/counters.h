// perf events that count, for the events of each pass. They are read by the tracer.
#pragma once

#include "profile/profile.h"
#include "sample/event_names.h"

enum { COUNTER_LIMIT_PER_RUN = 32 };

// The events that the machine grants.
struct counter_choice {
    size_t count;
    struct perf_event_attr attributes[COUNTER_LIMIT_PER_RUN];
    row_id rows[COUNTER_LIMIT_PER_RUN]; // in `counters`
};

// Why the machine cannot count an event, or NULL. Ends luacpi if the name is unknown.
const char *counters_refusal(const char *name);
// Adds a row to `counters` for each name, with the reason where it is unavailable.
void counters_choose(struct counter_choice *choice, const char *const *names, size_t count,
                     struct profile *profile);

struct counters {
    size_t count;
    int descriptors[COUNTER_LIMIT_PER_RUN];
};

enum counted_tasks { ONE_THREAD, WITH_DESCENDANTS, WITH_DESCENDANTS_FROM_EXEC };

// As many as the processor can count at once form a group, and so cover the same time.
void counters_open(struct counters *counters, const struct counter_choice *choice, pid_t tid,
                   enum counted_tasks tasks);
void counters_close(struct counters *counters);

struct counter_reading {
    uint64_t value, enabled_ns, running_ns;
};

void counters_read(const struct counters *counters, struct counter_reading *readings);

struct event_count {
    int64_t value; // PROFILE_NIL if the event never had a counter meanwhile
    bool scaled;   // up, since it had to share one
};

struct event_count counters_between(struct counter_reading start, struct counter_reading end);
