#include "region/counters.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "sample/perf_events.h"

static struct perf_event_attr counting(const char *name)
{
    struct perf_event_attr attributes = event_encode(name);
    attributes.freq = 0;
    attributes.sample_period = 0;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    return attributes;
}

const char *counters_refusal(const char *name)
{
    struct perf_event_attr attributes = counting(name);
    int error = perf_event_refusal(&attributes);
    if (error == ENOENT || error == EOPNOTSUPP || error == EINVAL || error == ENODEV)
        return attributes.type == PERF_TYPE_SOFTWARE ? "this kernel has no such event"
                                                     : "this machine has no counter for it";
    return error ? perf_refusal_advice(error) : NULL;
}

void counters_choose(struct counter_choice *choice, const char *const *names, size_t count,
                     struct profile *profile)
{
    choice->count = 0;
    for (size_t index = 0; index < count; index++) {
        text_id name = profile_add_text(profile, names[index]);
        bool repeated = false;
        VEC_EACH (known, &profile->counters)
            repeated |= known->name == name;
        if (repeated)
            continue;
        const char *refusal = counters_refusal(names[index]);
        row_id row = PROFILE_ADD(profile, counters, .name = name,
                                 .unavailable = profile_add_text(profile, refusal));
        if (refusal)
            continue;
        choice->attributes[choice->count] = counting(names[index]);
        choice->rows[choice->count++] = row;
    }
}

// The kernel refuses a member for which the group has no counter left.
void counters_open(struct counters *counters, const struct counter_choice *choice, pid_t tid,
                   enum counted_tasks tasks)
{
    int leaders[2] = {-1, -1}; // software events need no counter, so they are kept apart
    counters->count = choice->count;
    for (size_t index = 0; index < choice->count; index++) {
        struct perf_event_attr attributes = choice->attributes[index];
        attributes.inherit = tasks != ONE_THREAD;
        attributes.disabled = attributes.enable_on_exec = tasks == WITH_DESCENDANTS_FROM_EXEC;
        int *leader = &leaders[attributes.type == PERF_TYPE_SOFTWARE], descriptor = -1;
        if (*leader >= 0)
            descriptor = perf_event_open(&attributes, tid, -1, *leader, PERF_FLAG_FD_CLOEXEC);
        if (descriptor < 0)
            descriptor = *leader = perf_event_open(&attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
        counters->descriptors[index] = descriptor;
    }
}

void counters_close(struct counters *counters)
{
    for (size_t index = 0; index < counters->count; index++)
        if (counters->descriptors[index] >= 0)
            close(counters->descriptors[index]);
    counters->count = 0;
}

void counters_read(const struct counters *counters, struct counter_reading *readings)
{
    for (size_t index = 0; index < counters->count; index++)
        if (read(counters->descriptors[index], &readings[index], sizeof *readings) < 0)
            readings[index] = (struct counter_reading){0};
}

struct event_count counters_between(struct counter_reading start, struct counter_reading end)
{
    if (end.running_ns <= start.running_ns)
        return (struct event_count){PROFILE_NIL, false};
    uint64_t enabled = end.enabled_ns - start.enabled_ns,
             running = end.running_ns - start.running_ns;
    int64_t value = (int64_t)(end.value - start.value);
    if (running >= enabled)
        return (struct event_count){value, false};
    return (struct event_count){llround((double)value * (double)enabled / (double)running), true};
}
