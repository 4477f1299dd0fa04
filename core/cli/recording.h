// A recording, from the checks before its first run to the saved profile.
#pragma once

#include "cli/options.h"
#include "cli/rank.h"
#include "region/counters.h"

struct recording {
    struct profile *profile;
    char *folder;
    struct rank rank;
    bool stopped_by_side_effect;

    // The rest belongs to plan.c and recording.c.
    struct options *options;
    unsigned collectors;
    int sampled_runs;
    bool samples_counted_run;
    bool lacks_ptrace;
    struct count_status counting;
    struct sample_options sampling;
    VEC(const char *) sampled_events;
    struct counter_choice counters;
    bool wants_captures;
    char *path; // of the program
    struct modules *modules;
    struct region_set *regions; // or NULL
    struct calls *calls;        // or NULL
    int call_runs;              // native ones, so far
    struct streams *streams;    // NULL when there is a single run
    struct outcome first;       // of the user's run
    char *failure;              // luacpi's own, held back until the reports are out
};

// Checks all that can be checked before the program runs. `needs` are the scripts' collectors.
void recording_plan(struct recording *recording, struct options *options, unsigned needs);

// Makes the runs and saves the profile.
void recording_make(struct recording *recording);

// Frees the recording and its options. Returns the program's exit status, unless luacpi failed.
int recording_finish(struct recording *recording);
