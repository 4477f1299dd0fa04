// The sampled run: where the time goes when the program runs natively.
#pragma once

#include <stdio.h>

#include "sample/recorder.h"
#include "tracee/launch.h"

enum sampler_choice { SAMPLER_AUTO, SAMPLER_PERF, SAMPLER_PTRACE };

struct sample_options {
    enum sampler_choice sampler;
    int frequency;             // in Hz; 0 for the sampler's default
    const char *const *events; // further events, by libpfm4 name
    size_t event_count;
    const struct sample_gate *gate; // or NULL
};

// Whether sample_choose would take the sampler that needs no ptrace.
bool sample_can_use_perf(const struct sample_options *options);

// Settles `auto` and the default frequency by trying what the machine grants, before any program
// runs. Ends luacpi with advice if a sampler or event that the user named cannot work.
void sample_choose(struct sample_options *options);

// Runs the program once. Sets `sampler` and `hardware_instructions` in the row `run`, and adds to
// `processes`, `threads`, `events`, `frames` and `samples`.
void sample_program(const struct launch *launch, const struct sample_options *options,
                    struct modules *modules, struct profile *profile, row_id run,
                    struct outcome *outcome);

// A sampler as a passenger of the traced run `run`, to which it adds its samples.
struct ride {
    struct recorder *recorder;
    struct collector_hooks *passenger;
    bool lists_threads; // it adds the rows of `processes` and `threads` itself
};
struct ride sample_ride_begin(const struct sample_options *options, struct modules *modules,
                              struct profile *profile, row_id run);
void sample_ride_end(struct ride ride);

// For `luacpi list events`.
void sample_list_events(FILE *stream);
