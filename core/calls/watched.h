// What the files of this folder share.
#pragma once

#include "calls/call_stubs.h"
#include "calls/sample.h"

enum {
    LOCK_METRICS = METRIC_BIT(LOCK_WAIT) | METRIC_BIT(LOCK_HOLD),
    FAULT_METRICS = METRIC_BIT(MINOR_FAULTS) | METRIC_BIT(MAJOR_FAULTS),
    TIME_METRICS = METRIC_BIT(TIME) | LOCK_METRICS,
};

// A function as the source has it.
struct watched {
    row_id row;
    struct call_sample sample;
    int64_t resolution_ns;
    bool is_missed; // this run could not probe all its code
};

// One copy of its code.
struct entry {
    struct watched *watched;
    struct inputs *inputs;
    size_t index;
};

struct calls {
    const struct call_options *options;
    struct modules *modules;
    struct profile *profile;
    struct feature_reader *reader;
    VEC(struct watched *) watched;
    VEC(struct entry *) entries;
    struct map entries_by_place;
    VEC(struct chosen *) chosen; // for each module that was seen, the program's first
    bool *found;                 // by pattern

    // Of the present run.
    row_id run;
    unsigned metrics;
    struct map turns; // by thread and entry
    struct call_watcher watcher;
};

struct chosen {
    struct module *module;
    function_list functions;
};

// The module's functions that are to be watched.
const function_list *calls_choose(struct calls *calls, struct module *module);
// NULL for code that is not chosen, such as what a resolver picked.
struct entry *calls_entry_at(const struct calls *calls, struct place place);

void calls_begin_run(struct calls *calls, row_id run, unsigned metrics);
// For a thread that is stopped at the entry. As sample_offer, and reads the features.
struct sampled_call *calls_offer(struct calls *calls, const struct entry *entry,
                                 struct thread *thread, uint64_t bias, uint64_t *passes);
// So many of the passes that the thread was last given have gone unused.
void calls_return_passes(struct calls *calls, const struct entry *entry, row_id thread,
                         uint64_t unused);

// unmatched.c
void calls_explain_unmatched(struct calls *calls, const char *pattern);
