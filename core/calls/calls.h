// The `calls` collector: the features and costs of single calls of chosen functions.
//
// Each run samples calls and reads their features for itself, so runs need not agree on anything.
#pragma once

#include "count/count.h"

// In the order of `metric_names`, and of the columns of `calls`.
enum metric {
    METRIC_EXECUTED,
    METRIC_TIME,
    METRIC_ALLOCATED_BYTES,
    METRIC_LOCK_WAIT,
    METRIC_LOCK_HOLD,
    METRIC_MINOR_FAULTS,
    METRIC_MAJOR_FAULTS,
    METRIC_COUNT,
};

#define METRIC_BIT(name) (1U << METRIC_##name)
extern const char *const metric_names[METRIC_COUNT + 1];

enum { DEFAULT_SAMPLE_SIZE = 1000, SAMPLE_SIZE_LIMIT = 100000 };
enum { DEFAULT_FEATURE_DEPTH = 3, FEATURE_DEPTH_LIMIT = 16 };

struct call_options {
    VEC(const char *) functions; // names and patterns
    unsigned metrics;            // bits
    int sample_size;             // calls that a run keeps of each function
    int depth;
};

// What the native run of this index measures, or 0 after the last. Metrics whose probes would
// disturb one another get runs of their own.
unsigned calls_native_metrics(unsigned metrics, int index);

struct calls;
struct calls *calls_new(const struct call_options *options, struct modules *modules);
// Says in the profile why a name was found nowhere, and frees `calls`, which may be NULL.
void calls_finish(struct calls *calls);

// For the counted run. calls_end_run follows it.
const struct call_watcher *calls_begin_counted_run(struct calls *calls, row_id run);
void calls_end_run(struct calls *calls);

void calls_run_natively(struct calls *calls, unsigned metrics, const struct launch *launch,
                        row_id run, struct outcome *outcome);
