// Chooses a sampler and runs it.
#include "sample/sample.h"

#include <sys/param.h>

#include "sample/perf_events.h"
#include "sample/samplers.h"

// Primes, so as not to fall in step with a program's own timers.
enum { PERF_FREQUENCY = 1499, PTRACE_FREQUENCY = 997 };
enum { PTRACE_LIMIT = 10000 };

static void choose_sampler(struct sample_options *options)
{
    for (size_t index = 0; index < options->event_count; index++)
        event_encode(options->events[index]);
    if (options->sampler == SAMPLER_PTRACE) {
        if (options->event_count)
            fail("the ptrace sampler has no events, so it cannot sample '%s'; use --sampler perf",
                 options->events[0]);
        return;
    }
    int error = perf_clock_refusal();
    if (error && options->event_count)
        fail("cannot sample '%s': %s", options->events[0], perf_refusal_advice(error));
    if (error && options->sampler == SAMPLER_PERF)
        fail("cannot sample: %s; or use --sampler ptrace", perf_refusal_advice(error));
    if (error)
        note("sampling with ptrace, because %s", perf_refusal_advice(error));
    options->sampler = error ? SAMPLER_PTRACE : SAMPLER_PERF;
}

static void choose_frequency(struct sample_options *options)
{
    if (options->sampler == SAMPLER_PTRACE) {
        if (options->frequency > PTRACE_LIMIT)
            note("sampling at %d Hz, which is the most that ptrace keeps up with", PTRACE_LIMIT);
        options->frequency =
            options->frequency ? MIN(options->frequency, PTRACE_LIMIT) : PTRACE_FREQUENCY;
        return;
    }
    int limit = perf_frequency_limit();
    if (options->frequency > limit)
        fail("--frequency %d is above kernel.perf_event_max_sample_rate, which is %d; lower the "
             "one, or raise the other with sysctl",
             options->frequency, limit);
    // The kernel throttles by the tick, and so already somewhat below its limit.
    if (!options->frequency)
        options->frequency = MIN(PERF_FREQUENCY, (limit + 1) / 2);
}

bool sample_can_use_perf(const struct sample_options *options)
{
    return options->sampler != SAMPLER_PTRACE && !perf_clock_refusal();
}

void sample_choose(struct sample_options *options)
{
    choose_sampler(options);
    choose_frequency(options);
    perf_check_events(options);
}

void sample_program(const struct launch *launch, const struct sample_options *options,
                    struct modules *modules, struct profile *profile, row_id run,
                    struct outcome *outcome)
{
    CHECK(options->sampler != SAMPLER_AUTO && options->frequency > 0);
    bool perf = options->sampler == SAMPLER_PERF;
    struct run_row *row = PROFILE_ROW(profile, runs, run);
    row->sampler = profile_add_text(profile, perf ? "perf" : "ptrace");
    row->hardware_instructions = PROFILE_NIL;
    struct recorder recorder = {
        .profile = profile, .modules = modules, .run = run, .gate = options->gate};
    (perf ? perf_sample : ptrace_sample)(launch, options, &recorder, outcome);
    recorder_free(&recorder);
}

struct ride sample_ride_begin(const struct sample_options *options, struct modules *modules,
                              struct profile *profile, row_id run)
{
    bool perf = options->sampler == SAMPLER_PERF;
    PROFILE_ROW(profile, runs, run)->sampler = profile_add_text(profile, perf ? "perf" : "ptrace");
    struct recorder *recorder = NEW(struct recorder);
    *recorder = (struct recorder){
        .profile = profile, .modules = modules, .run = run, .gate = options->gate};
    return (struct ride){recorder,
                         perf ? perf_sampler_open(options, recorder)
                              : ptrace_sampler_open(options->frequency, recorder),
                         .lists_threads = perf};
}

void sample_ride_end(struct ride ride)
{
    (ride.lists_threads ? perf_sampler_close : ptrace_sampler_close)(ride.passenger);
    recorder_free(ride.recorder);
    free(ride.recorder);
}
