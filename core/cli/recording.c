#include "cli/recording.h"

#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <unistd.h>

#include "cli/effects.h"
#include "cli/folder.h"
#include "cli/plan.h"
#include "cli/program.h"
#include "cli/progress.h"
#include "cli/region_names.h"
#include "cli/streams.h"
#include "region/narrowing.h"
#include "tracee/job.h"

static void show_phase(const struct recording *recording, const char *phase, bool program_writes)
{
    if (!recording->options->quiet)
        progress_show(phase, program_writes,
                      recording->profile->runs.count ? NULL : &recording->counting);
}

// The command gets none of the program's input, and stays out of its standard output.
static bool prepare(struct recording *recording)
{
    const char *command = recording->options->prepare;
    show_phase(recording, "preparing", true);
    int nothing = open(_PATH_DEVNULL, O_RDWR | O_CLOEXEC);
    struct launch launch = {.path = _PATH_BSHELL,
                            .argv = (char *[]){"sh", "-c", (char *)command, NULL},
                            .streams = {nothing, STDERR_FILENO, -1}};
    struct outcome outcome;
    struct child child = launch_start(&launch);
    launch_release(&child);
    launch_finish(&child, &outcome);
    close(nothing);
    if (outcome.exit_status && !job_interruption())
        recording->failure = format_text("the --prepare command exited with status %d: %s",
                                         outcome.exit_status, command);
    return outcome.exit_status == 0;
}

static int64_t measured(int64_t amount)
{
    return amount < 0 ? PROFILE_NIL : amount;
}

static row_id add_run(struct profile *profile, unsigned collectors)
{
    char *names = collectors_text(collectors);
    row_id run = PROFILE_ADD(profile, runs, .arch = profile_add_text(profile, ARCH_NAME),
                             .collectors = profile_add_text(profile, names),
                             .hardware_instructions = PROFILE_NIL);
    free(names);
    return run;
}

static void fill_run(struct recording *recording, const struct outcome *outcome)
{
    struct run_row *row = &VEC_LAST(&recording->profile->runs);
    row->rank = recording->rank.number;
    row->ranks = recording->rank.of;
    row->host = row->rank == PROFILE_NIL ? 0 : profile_add_text(recording->profile, host_name());
    row->exit_status = outcome->exit_status;
    row->wall_ns = measured(outcome->wall_ns);
    row->user_ns = measured(outcome->user_ns);
    row->system_ns = measured(outcome->system_ns);
    row->bytes_read = measured(outcome->bytes_read);
    row->bytes_written = measured(outcome->bytes_written);
}

static void count_and_sample(struct recording *recording, const struct launch *launch,
                             struct count_options *counting, row_id run, struct outcome *outcome)
{
    struct profile *profile = recording->profile;
    struct ride ride = sample_ride_begin(&recording->sampling, recording->modules, profile, run);
    counting->passenger = ride.passenger;
    count_program(launch, counting, recording->modules, profile, run, outcome);
    sample_ride_end(ride);
    if (recording->counting.slow_engine) {
        profile_add_note(profile, "not sampled",
                         "--once takes samples only under the inline engine, since the others keep "
                         "the program stopped");
        return;
    }
    char *names =
        collectors_text(recording->collectors & (COUNTED | COLLECT_SAMPLES | COLLECT_CALLS));
    PROFILE_ROW(profile, runs, run)->collectors = profile_add_text(profile, names);
    free(names);
    profile_add_note(profile, "disturbed",
                     "the cycles come from the counted run (--once), so they include some of the "
                     "cost of counting");
}

static void count(struct recording *recording, const struct launch *launch, struct outcome *outcome)
{
    const struct options *options = recording->options;
    bool watched = recording->streams && must_watch(options);
    struct effects *effects = watched ? effects_new() : NULL;

    struct count_options counting = {
        .engine = options->engine,
        .status = &recording->counting,
        .totals = recording->collectors & COLLECT_TOTALS,
        .geometry = recording->collectors & COLLECT_CACHE ? &options->geometry : NULL,
        .regions = recording->regions,
        .watcher = watched ? effects_watcher(effects) : NULL};
    bool counts_calls = options->calls.metrics & METRIC_BIT(EXECUTED);
    row_id run = add_run(recording->profile,
                         (recording->collectors & COUNTED) | (counts_calls ? COLLECT_CALLS : 0));
    counting.calls = counts_calls ? calls_begin_counted_run(recording->calls, run) : NULL;
    if (recording->samples_counted_run)
        count_and_sample(recording, launch, &counting, run, outcome);
    else
        count_program(launch, &counting, recording->modules, recording->profile, run, outcome);

    if (counts_calls)
        calls_end_run(recording->calls);

    char *effect = watched ? effects_finish(effects) : NULL;
    if (effect)
        profile_add_note(recording->profile, "side effect", effect);
    recording->stopped_by_side_effect = effect;
    free(effect);
}

static struct region_run region_run(const struct recording *recording, const struct launch *launch,
                                    struct outcome *outcome)
{
    return (struct region_run){recording->regions, recording->modules, launch, outcome};
}

static void sample(struct recording *recording, const struct launch *launch,
                   struct outcome *outcome)
{
    row_id run = add_run(recording->profile, COLLECT_SAMPLES);
    if (recording->options->regions.count)
        return regions_sample(region_run(recording, launch, outcome), &recording->sampling, run);
    sample_program(launch, &recording->sampling, recording->modules, recording->profile, run,
                   outcome);
}

static void watch_heap(struct recording *recording, const struct launch *launch,
                       struct outcome *outcome)
{
    row_id run = add_run(recording->profile, COLLECT_HEAP);
    if (recording->regions)
        return regions_watch_heap(region_run(recording, launch, outcome), run,
                                  recording->wants_captures);
    struct probes *probes = probes_new(recording->modules);
    struct heap *heap = heap_attach(probes, recording->modules, recording->profile, run);
    probes_run(probes, launch, recording->profile, run, outcome);
    heap_finish(heap);
}

static void time_regions(struct recording *recording, const struct launch *launch,
                         struct outcome *outcome)
{
    add_run(recording->profile, COLLECT_REGIONS);
    regions_time(region_run(recording, launch, outcome));
}

static void count_region_events(struct recording *recording, const struct launch *launch,
                                struct outcome *outcome)
{
    add_run(recording->profile, COLLECT_REGIONS);
    regions_count_events(region_run(recording, launch, outcome), &recording->counters);
}

static void count_region_allocations(struct recording *recording, const struct launch *launch,
                                     struct outcome *outcome)
{
    add_run(recording->profile, COLLECT_REGIONS);
    regions_watch_heap(region_run(recording, launch, outcome), 0, true);
}

static void watch_calls(struct recording *recording, const struct launch *launch,
                        struct outcome *outcome)
{
    unsigned metrics =
        calls_native_metrics(recording->options->calls.metrics, recording->call_runs++);
    calls_run_natively(recording->calls, metrics, launch,
                       add_run(recording->profile, COLLECT_CALLS), outcome);
}

static const struct run_kind {
    unsigned collectors;
    const char *phase;
    void (*make)(struct recording *recording, const struct launch *launch, struct outcome *outcome);
} run_kinds[] = {
    {COUNTED, "counting", count},
    {COLLECT_SAMPLES, "sampling", sample},
    {COLLECT_HEAP, "watching the heap", watch_heap},
    {COLLECT_REGIONS, "timing", time_regions},
    {REGION_EVENTS, "counting events", count_region_events},
    {REGION_ALLOCATIONS, "counting allocations", count_region_allocations},
    {COLLECT_CALLS, "measuring calls", watch_calls},
};

static const struct run_kind *next_run_kind(const struct recording *recording)
{
    unsigned collectors = planned_collectors(recording, (int)recording->profile->runs.count);
    const struct run_kind *kind = run_kinds;
    while (!(kind->collectors & collectors))
        kind++;
    return kind;
}

// Part of a run would be taken for the whole, and spoil the others.
static void drop_last_run(struct profile *profile, const struct profile *before)
{
    profile->runs.count = before->runs.count;
    profile->processes.count = before->processes.count;
    profile->threads.count = before->threads.count;
    profile->events.count = before->events.count;
    profile->frames.count = before->frames.count;
    profile->samples.count = before->samples.count;
    profile->call_series.count = before->call_series.count;
    profile->calls.count = before->calls.count;
    profile->features.count = before->features.count;
    profile->heap_frames.count = before->heap_frames.count;
    profile->heap_sites.count = before->heap_sites.count;
    profile->heap_periods.count = before->heap_periods.count;
}

// Makes the next run. Returns NULL, or why there can be no further one.
static const char *run_program(struct recording *recording)
{
    struct profile *profile = recording->profile;
    const struct outcome *first = profile->runs.count ? &recording->first : NULL;
    const struct run_kind *kind = next_run_kind(recording);
    char *phase = format_text("%s (run %zu of %d)", kind->phase, profile->runs.count + 1,
                              planned_runs(recording));
    show_phase(recording, phase, !first);
    free(phase);

    struct launch launch = {.path = recording->path,
                            .argv = recording->options->program,
                            .streams = {-1, -1, -1},
                            .cpus = recording->options->pinned ? &recording->options->cpus : NULL};
    if (recording->streams)
        streams_begin_run(recording->streams, first, &launch);
    struct outcome outcome;
    const struct profile before = *profile;
    kind->make(recording, &launch, &outcome);
    const char *obstacle = recording->streams ? streams_end_run(recording->streams, first) : NULL;

    fill_run(recording, &outcome);
    if (!first)
        recording->first = outcome;
    if (!first && recording->regions && !job_was_told_to_stop(&outcome))
        check_region_names(recording->regions);
    if (first && job_was_told_to_stop(&outcome))
        drop_last_run(profile, &before);
    modules_end_run(recording->modules);
    return job_was_told_to_stop(&outcome) ? "the program was interrupted" : obstacle;
}

// Returns NULL, or why there can be no further run.
static const char *prepare_next_run(struct recording *recording)
{
    bool prepared = job_interruption() || !recording->options->prepare || prepare(recording);
    if (job_interruption())
        return "luacpi was interrupted";
    return prepared ? NULL : "the --prepare command failed";
}

static void make_runs(struct recording *recording)
{
    struct profile *profile = recording->profile;
    size_t planned = planned_runs(recording);
    const char *obstacle = prepare_next_run(recording);
    if (obstacle && job_interruption())
        fail_with(128 + job_interruption(), "interrupted before the program ran.");
    if (obstacle)
        fail("%s", recording->failure);
    if (!recording->path)
        recording->path = program_find(recording->options->program[0]);

    recording->streams = planned > 1 ? streams_new() : NULL;
    while (!obstacle) {
        obstacle = run_program(recording);
        if (profile->runs.count == planned || recording->stopped_by_side_effect)
            break;
        obstacle = obstacle ? obstacle : prepare_next_run(recording);
    }
    if (profile->runs.count < planned && !recording->stopped_by_side_effect) {
        char *text =
            format_text("made %zu of %zu runs: %s", profile->runs.count, planned, obstacle);
        profile_add_note(profile, "interrupted", text);
        free(text);
    }
    note_missing_launches(recording);
    streams_free(recording->streams);
}

void recording_make(struct recording *recording)
{
    // Neither a reader that has left nor a limit on file size may cost the profile.
    sigset_t write_errors;
    sigemptyset(&write_errors);
    sigaddset(&write_errors, SIGPIPE);
    sigaddset(&write_errors, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &write_errors, NULL);
    descriptors_hide_own();
    job_start();

    struct profile *profile = recording->profile = profile_new();
    for (char **word = recording->options->program; *word; word++)
        PROFILE_ADD(profile, arguments, .text = profile_add_text(profile, *word));
    if (recording->lacks_ptrace)
        profile_add_note(profile, "no ptrace",
                         "this machine allowed only samples, so there are no counts and no CPI");
    recording->modules = modules_new(profile);
    const struct options *options = recording->options;
    if (recording->wants_captures)
        counters_choose(&recording->counters, options->events.items, options->events.count,
                        profile);
    if (options->regions.count || recording->wants_captures)
        recording->regions = region_set_new(profile, options->regions.items, options->regions.count,
                                            options->all_threads);
    if (recording->regions && options->once)
        profile_add_note(profile, "not sampled",
                         "with --once, regions have exact counts but no times or cycles, which "
                         "take a native run");
    if (recording->collectors & COLLECT_CALLS)
        recording->calls = calls_new(&options->calls, recording->modules);
    make_runs(recording);

    show_phase(recording, "reading symbols", false);
    calls_finish(recording->calls);
    modules_describe(recording->modules);
    region_set_free(recording->regions);
    modules_free(recording->modules);
    char *error = folder_save(recording->folder, profile);
    progress_end();
    job_allow_ending();
    if (error) {
        free(recording->failure);
        recording->failure = error;
    }
}

int recording_finish(struct recording *recording)
{
    if (recording->failure)
        fail("%s", recording->failure);
    options_free(recording->options);
    profile_free(recording->profile);
    free(recording->path);
    VEC_FREE(&recording->sampled_events);
    free(recording->folder);
    return recording->first.exit_status;
}
