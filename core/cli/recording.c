#include "cli/recording.h"

#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <unistd.h>

#include "cli/effects.h"
#include "cli/folder.h"
#include "cli/program.h"
#include "cli/progress.h"
#include "cli/region_names.h"
#include "cli/scratch.h"
#include "cli/streams.h"
#include "region/narrowing.h"
#include "tracee/job.h"
#include "tracee/permission.h"

enum { COUNTED = COLLECT_COUNTS | COLLECT_TOTALS | COLLECT_CACHE };
// Each of these has a native run of its own, after the counted and the sampled ones.
// The last two are further runs of `regions`.
enum { REGION_EVENTS = 1 << 16, REGION_ALLOCATIONS = 1 << 17 };
enum { PROBED = COLLECT_HEAP | COLLECT_REGIONS | REGION_EVENTS | REGION_ALLOCATIONS };

// The collectors of the run with this index, or 0 if there are not so many runs.
static unsigned collectors_of_run(const struct options *options, unsigned collectors,
                                  int sampled_runs, int index)
{
    if (collectors & COUNTED && index-- == 0)
        return collectors & COUNTED;
    if (collectors & COLLECT_SAMPLES && (index -= sampled_runs) < 0)
        return COLLECT_SAMPLES;
    for (unsigned bit = 1; bit <= PROBED; bit <<= 1)
        if (bit & collectors & PROBED && index-- == 0)
            return bit;
    return calls_native_metrics(options->calls.metrics, index) ? COLLECT_CALLS : 0;
}

// Whether a run has to show that the program can safely be run again.
static bool must_watch(const struct options *options)
{
    return !options->prepare && !options->twice;
}

// Settles the metrics, and returns the collectors that they take.
static unsigned plan_calls(struct options *options, unsigned collectors)
{
    struct call_options *calls = &options->calls;
    if (!calls->functions.count && (calls->metrics || collectors & COLLECT_CALLS))
        fail("which function's calls? Name it with --function NAME.");
    if (!calls->functions.count)
        return 0;
    if (!calls->metrics)
        calls->metrics =
            METRIC_BIT(EXECUTED) | (options->once || options->regions.count ? 0 : METRIC_BIT(TIME));
    if (options->regions.count && calls->metrics != METRIC_BIT(EXECUTED))
        fail("--region narrows only the metric `executed`. Leave out the region or the other "
             "metrics.");
    return COLLECT_CALLS | (calls->metrics & METRIC_BIT(EXECUTED) ? COLLECT_COUNTS : 0);
}

static unsigned choose_collectors(struct options *options, unsigned needs)
{
    unsigned collectors = options->collectors ? options->collectors : needs;
    if (!collectors)
        collectors = COLLECT_COUNTS | COLLECT_TOTALS | COLLECT_SAMPLES;
    collectors |= plan_calls(options, collectors);
    if (options->regions.count ||
        collectors & COLLECT_REGIONS) // the other runs go by what it finds
        collectors |= COLLECT_COUNTS;
    if (geometry_is_given(&options->geometry))
        collectors |= COLLECT_CACHE;
    // Only a counted run can be watched.
    bool repeats = collectors_of_run(options, collectors, options->repeat, 1);
    return collectors & COUNTED || (repeats && must_watch(options)) ? collectors | COLLECT_COUNTS
                                                                    : collectors;
}

// Without ptrace, samples alone will do unless the user asked for more by name.
static void check_ptrace(struct recording *recording)
{
    const struct options *options = recording->options;
    bool sampled = recording->collectors & COLLECT_SAMPLES;
    bool has_perf = sampled && sample_can_use_perf(&recording->sampling);
    const char *refusal =
        recording->collectors != COLLECT_SAMPLES || !has_perf ? ptrace_refusal() : NULL;
    if (!refusal)
        return;
    if (!has_perf || options->engine != ENGINE_AUTO || options->collectors & COUNTED ||
        recording->collectors & (COLLECT_CACHE | PROBED | COLLECT_CALLS) || options->regions.count)
        fail("cannot trace the program: %s.", refusal);
    bool cuts_repeats = options->repeat > 1 && must_watch(options);
    note("taking samples alone, without counts or CPI%s, because %s",
         cuts_repeats ? ", in one run (--twice allows more, unwatched)" : "", refusal);
    recording->lacks_ptrace = true;
    recording->collectors = COLLECT_SAMPLES;
    recording->sampled_runs = cuts_repeats ? 1 : options->repeat;
}

// An event that is unavailable is reported as such with the captures, and is left out of sampling.
static void plan_captures(struct recording *recording)
{
    const struct options *options = recording->options;
    recording->wants_captures = true;
    if (options->events.count > COUNTER_LIMIT_PER_RUN)
        fail("luacpi counts at most %d events in one recording.", COUNTER_LIMIT_PER_RUN);
    if (!(recording->collectors & COLLECT_HEAP))
        recording->collectors |= REGION_ALLOCATIONS;
    VEC_EACH (name, &options->events) {
        if (counters_refusal(*name))
            continue;
        recording->collectors |= REGION_EVENTS;
        if (options->sampler != SAMPLER_PTRACE)
            VEC_PUSH(&recording->sampled_events, *name);
    }
    recording->sampling.events = recording->sampled_events.items;
    recording->sampling.event_count = recording->sampled_events.count;
}

static void plan_single_run(struct recording *recording)
{
    const struct options *options = recording->options;
    if (options->twice || options->repeat > 1)
        fail("--once allows one run, and %s asks for more",
             options->twice ? "--twice" : "--repeat");
    if (options->regions.count || recording->wants_captures) {
        if (options->collectors & COLLECT_SAMPLES || options->events.count)
            fail("--once gives regions only their exact counts, so it cannot take samples or "
                 "--event.");
        recording->collectors &= ~(COLLECT_SAMPLES | COLLECT_REGIONS | REGION_ALLOCATIONS);
    }
    if (recording->collectors & COLLECT_CACHE) { // which would take most of the time
        if (options->collectors & COLLECT_SAMPLES)
            fail("--once cannot sample a run that simulates caches. Leave samples or cache out of "
                 "--collect.");
        recording->collectors &= ~COLLECT_SAMPLES;
    }
    bool has_probed_run =
        recording->collectors & PROBED || calls_native_metrics(options->calls.metrics, 0);
    if (has_probed_run && collectors_of_run(options, recording->collectors, 1, 1))
        fail("--once allows one run, but %s cannot share one",
             collectors_text(recording->collectors));
    if (!(recording->collectors & COUNTED) || !(recording->collectors & COLLECT_SAMPLES))
        return;
    if (options->sampler == SAMPLER_PERF || options->events.count)
        fail("--once samples through ptrace, so it cannot take %s",
             options->events.count ? "--event" : "--sampler perf");
    recording->samples_counted_run = true;
    recording->sampled_runs = 0;
    recording->sampling.sampler = SAMPLER_PTRACE;
}

static void check_cpus(const cpu_set_t *wanted)
{
    cpu_set_t own;
    sched_getaffinity(0, sizeof own, &own);
    if (sched_setaffinity(0, sizeof *wanted, wanted) != 0)
        fail(
            "none of the CPUs given to --pin is available. `taskset -cp $$` lists those that are.");
    sched_setaffinity(0, sizeof own, &own);
}

// Launches that collect different things must not replace each other.
static char *choose_folder(const struct recording *recording)
{
    const char *output = recording->options->output;
    unsigned first_run =
        collectors_of_run(recording->options, recording->collectors, recording->sampled_runs, 0);
    char *kind = collectors_text(first_run & COUNTED ? COLLECT_COUNTS : first_run);
    char *folder = rank_folder(output ? output : DEFAULT_FOLDER, recording->rank, kind);
    free(kind);
    return folder;
}

void recording_plan(struct recording *recording, struct options *options, unsigned needs)
{
    *recording = (struct recording){
        .options = options,
        .rank = rank_find(),
        .collectors = choose_collectors(options, needs),
        .sampled_runs = options->repeat,
        .sampling = {.sampler = options->sampler,
                     .frequency = options->frequency,
                     .events = options->events.items,
                     .event_count = options->events.count},
    };
    require_own_proc();
    if (!options->prepare) // which may yet build it
        recording->path = program_find(options->program[0]);
    recording->folder = choose_folder(recording);
    folder_check(recording->folder);
    if (options->pinned)
        check_cpus(&options->cpus);
    scratch_offer_folder(recording->folder);
    check_ptrace(recording);
    if (recording->collectors & COLLECT_REGIONS)
        plan_captures(recording);
    else if (options->all_threads && !options->regions.count)
        fail("--region-threads needs a region. Name one with --region.");
    if (options->once)
        plan_single_run(recording);
    if (recording->collectors & COLLECT_CACHE)
        geometry_complete(&options->geometry);
    if (recording->collectors & COLLECT_SAMPLES)
        sample_choose(&recording->sampling);
    else if ((options->events.count && !recording->wants_captures) || options->repeat > 1)
        fail("--event and --repeat are for sampled runs, and none is planned. Add samples to "
             "--collect.");
}

static int wanted_runs(const struct recording *recording)
{
    int count = 0;
    while (collectors_of_run(recording->options, recording->collectors, recording->sampled_runs,
                             count))
        count++;
    return count;
}

// An MPI rank can join its job only once: a second run of it would wait for ever.
static int planned_runs(const struct recording *recording)
{
    bool is_launched = rank_has_company(recording->rank) || getenv("PMI_FD");
    return is_launched && must_watch(recording->options) ? 1 : wanted_runs(recording);
}

static void note_missing_launches(const struct recording *recording)
{
    unsigned made =
        collectors_of_run(recording->options, recording->collectors, recording->sampled_runs, 0);
    unsigned next = collectors_of_run(recording->options, recording->collectors & ~made, 1, 0);
    char *names = collectors_text(next ? next : made);
    bool needs_counted_run = recording->regions || recording->collectors & COLLECT_REGIONS;
    char *text =
        needs_counted_run
            ? format_text("a rank can join its job only once, so regions get their counts alone. "
                          "If the ranks do not talk to each other, add --twice")
            : format_text("a rank can join its job only once. For the next run, launch the job "
                          "again with --collect %s; `luacpi report` merges the launches",
                          names);
    profile_add_note(recording->profile, "one launch", text);
    free(text);
    free(names);
}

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
    unsigned collectors =
        collectors_of_run(recording->options, recording->collectors, recording->sampled_runs,
                          (int)recording->profile->runs.count);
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
    if (planned_runs(recording) < wanted_runs(recording))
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
