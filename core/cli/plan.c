#include "cli/plan.h"

#include "cli/folder.h"
#include "cli/program.h"
#include "cli/scratch.h"
#include "tracee/permission.h"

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

unsigned planned_collectors(const struct recording *recording, int index)
{
    return collectors_of_run(recording->options, recording->collectors, recording->sampled_runs,
                             index);
}

bool must_watch(const struct options *options)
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
    unsigned first_run = planned_collectors(recording, 0);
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
    while (planned_collectors(recording, count))
        count++;
    return count;
}

// An MPI rank can join its job only once: a second run of it would wait for ever.
int planned_runs(const struct recording *recording)
{
    bool is_launched = rank_has_company(recording->rank) || getenv("PMI_FD");
    return is_launched && must_watch(recording->options) ? 1 : wanted_runs(recording);
}

void note_missing_launches(const struct recording *recording)
{
    if (planned_runs(recording) == wanted_runs(recording))
        return;
    unsigned made = planned_collectors(recording, 0);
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
