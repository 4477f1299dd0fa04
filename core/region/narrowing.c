// A sample's own stack shows whether it is beneath a function, so the function needs no probe, and
// runs undisturbed however often it is called. For markers, and for the other threads, the
// sample's time is compared with those of the passes.
#include "region/narrowing.h"

#include "probe/stub_clock.h"
#include "region/native.h"
#include "sample/recorder.h"
#include "symbols/module.h"

struct interval {
    pid_t tid;
    uint64_t start, end;
};

struct narrowing {
    const struct region_set *regions;
    struct map tail_callees;  // by entry
    struct map counted_calls; // by module row and return address
    bool counted_generated_code;
    int64_t kept, cut_short;

    struct native *native; // or NULL
    struct instant start;
    VEC(struct interval) intervals; // that no sample so far has come after
};

static void on_pass(void *context, const struct native_pass *pass)
{
    struct narrowing *narrowing = context;
    VEC_PUSH(&narrowing->intervals,
             (struct interval){pass->thread->tid, pass->lap->start.clock, pass->lap->end.clock});
}

static bool is_during_pass(struct narrowing *narrowing, pid_t tid, int64_t ns)
{
    struct instant now = instant_now();
    uint64_t clock =
        now.clock - (int64_t)((double)(now.ns - ns) / ns_per_tick(narrowing->start, now));
    bool covered = native_catch_up(narrowing->native, tid, clock);
    size_t kept = 0;
    VEC_EACH (interval, &narrowing->intervals) {
        if (interval->end < clock)
            continue;
        covered |=
            interval->start <= clock && (interval->tid == tid || narrowing->regions->all_threads);
        narrowing->intervals.items[kept++] = *interval;
    }
    narrowing->intervals.count = kept;
    return covered;
}

static uint64_t entry_of(struct place place)
{
    struct function_bounds bounds;
    return module_function_at(place, &bounds) ? bounds.entry : place.address;
}

static bool has(const struct map *places, const struct module *module, uint64_t address)
{
    return map_get(places, (uintptr_t)module, address).number;
}

// How many frames there are up to the outermost of a region's function. One that has left by a
// tail call is known by where its callee will return to.
static size_t frames_inside(const struct narrowing *narrowing, const call_stack *stack)
{
    const struct region_set *regions = narrowing->regions;
    for (size_t count = stack->count; count > 0; count--) {
        struct place place = stack->items[count - 1].site->place;
        uint64_t entry = entry_of(place);
        if (has(&regions->entries, place.module, entry))
            return count;
        if (count == stack->count || !has(&narrowing->tail_callees, place.module, entry))
            continue;
        struct place caller = stack->items[count].site->place;
        if (has(&regions->returns, caller.module, caller.address + 1))
            return count;
    }
    return 0;
}

static size_t frames_from_counted_call(const struct narrowing *narrowing, const call_stack *stack)
{
    size_t count = stack->count;
    for (; count > 1; count--) {
        struct place place = stack->items[count - 1].site->place;
        if (map_get(&narrowing->counted_calls, place.module->row, place.address + 1).number)
            break;
    }
    return count;
}

static size_t frames_to_keep(void *context, pid_t tid, int64_t ns, const call_stack *stack,
                             bool complete)
{
    struct narrowing *narrowing = context;
    bool during_pass = narrowing->native && is_during_pass(narrowing, tid, ns);
    if (!stack->items[0].site->place.module->file && !narrowing->counted_generated_code)
        return 0; // in a stub
    size_t count = frames_inside(narrowing, stack);
    if (during_pass) {
        size_t from_call = frames_from_counted_call(narrowing, stack);
        count = from_call > count ? from_call : count;
    }
    narrowing->kept += count > 0;
    narrowing->cut_short += !count && !complete;
    return count;
}

static void learn_from_counted_run(struct narrowing *narrowing, const struct modules *modules)
{
    const struct profile *profile = narrowing->regions->profile;
    MAP_EACH (entry, &narrowing->regions->tail_calls) {
        struct place place = {(struct module *)entry->key, entry->subkey};
        map_slot(&narrowing->tail_callees, entry->key, entry_of(place))->number = true;
    }
    VEC_EACH (span, &profile->spans)
        map_slot(&narrowing->counted_calls, span->module,
                 span->address + profile_text(profile, span->bytes).size)
            ->number = true;
    VEC_EACH (span, &profile->spans)
        narrowing->counted_generated_code |= span->module == modules->generated->row;
}

static bool needs_probes(const struct region_set *regions)
{
    bool needed = regions->all_threads;
    VEC_EACH (name, &regions->names)
        needed |= name->marked;
    return needed;
}

static void sample_with_probes(struct narrowing *narrowing, struct region_run run,
                               const struct sample_options *options, row_id row)
{
    struct profile *profile = run.regions->profile, *scratch = profile_new();
    struct probes *probes = probes_new(run.modules);
    narrowing->native =
        native_attach(probes, &(struct native_plan){.regions = run.regions,
                                                    .every_pass = true,
                                                    .markers_only = !run.regions->all_threads,
                                                    .on_pass = on_pass,
                                                    .context = narrowing});
    struct ride ride = sample_ride_begin(options, run.modules, profile, row);
    probes_carry(probes, ride.passenger);
    probes_run(probes, run.launch, ride.lists_threads ? scratch : profile, row, run.outcome);
    sample_ride_end(ride);
    native_free(narrowing->native);
    profile_free(scratch);
}

static void tell_of_short_stacks(const struct narrowing *narrowing)
{
    enum { NEGLIGIBLE = 20 };
    if (!narrowing->regions->entries.used || narrowing->regions->all_threads ||
        narrowing->cut_short <= narrowing->kept / NEGLIGIBLE + 1)
        return;
    profile_add_note(narrowing->regions->profile, "region",
                     "some samples have stacks that could not be followed to their end, and were "
                     "taken to be outside the region; markers need no stacks");
}

void regions_sample(struct region_run run, const struct sample_options *options, row_id row)
{
    struct profile *profile = run.regions->profile;
    struct narrowing narrowing = {.regions = run.regions, .start = instant_now()};
    learn_from_counted_run(&narrowing, run.modules);
    struct sample_options narrowed = *options;
    narrowed.gate = &(struct sample_gate){frames_to_keep, &narrowing};
    if (needs_probes(run.regions))
        sample_with_probes(&narrowing, run, &narrowed, row);
    else
        sample_program(run.launch, &narrowed, run.modules, profile, row, run.outcome);
    PROFILE_ROW(profile, runs, row)->hardware_instructions = PROFILE_NIL; // of the whole program
    tell_of_short_stacks(&narrowing);
    map_free(&narrowing.tail_callees);
    map_free(&narrowing.counted_calls);
    VEC_FREE(&narrowing.intervals);
}
