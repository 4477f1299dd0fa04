// Passes through regions: they decide what is counted, and each becomes a capture.
#include "count/open_passes.h"

static bool belongs_outside(const struct counted_thread *thread)
{
    const struct passes *passes = thread->counter->passes;
    return passes->narrows &&
           !(passes->all_threads ? passes->open_regions : thread->passes->open_regions);
}

bool passes_cover_all_threads(const struct passes *passes)
{
    return passes->all_threads;
}

bool passes_is_overtaken(const struct counted_thread *thread)
{
    return thread->outside != belongs_outside(thread);
}

bool passes_is_idle(const struct counted_thread *thread)
{
    return thread->outside && !thread->passes->open.count;
}

// The call stack is followed only inside, which narrows the totals.
void region_passes_cross_if_due(struct counted_thread *thread)
{
    thread->outside = belongs_outside(thread);
    if (thread->outside && thread->stack) {
        call_stack_finish(thread->stack, thread->executed);
        thread->stack = NULL;
    } else if (!thread->outside && !thread->stack && thread->counter->wants_totals) {
        thread->stack = call_stack_new(&thread->counter->totals, NULL);
    }
}

// So that what the other threads have done so far counts as before the change.
static void catch_up_with_others(struct counted_thread *thread)
{
    struct passes *passes = thread->counter->passes;
    if (!passes->all_threads || passes->catching_up)
        return;
    passes->catching_up = true;
    VEC_EACH (other, &thread->counter->threads)
        if (*other != thread && (*other)->engine && (*other)->engine->catch_up)
            (*other)->engine->catch_up(*other);
    passes->catching_up = false;
}

static struct cost cost_so_far(const struct counted_thread *thread)
{
    const struct passes *passes = thread->counter->passes;
    if (!passes->all_threads)
        return (struct cost){thread->executed, thread->branches};
    struct cost sum = passes->of_ended_threads;
    VEC_EACH (other, &thread->counter->threads) {
        sum.executed += (*other)->executed;
        sum.branches += (*other)->branches;
    }
    return sum;
}

static struct nesting *nesting_of(struct counted_thread *thread, row_id region)
{
    while (thread->passes->nestings.count < region)
        VEC_PUSH(&thread->passes->nestings, (struct nesting){0});
    return &thread->passes->nestings.items[region - 1];
}

static void open_region(struct counted_thread *thread, const struct boundary *boundary, uint32_t sp)
{
    struct passes *passes = thread->counter->passes;
    catch_up_with_others(thread);
    thread->passes->open_regions++;
    if (!passes->open_regions++ && passes->all_threads)
        roaming_recall(thread);
    pass_open(thread, boundary, sp)->before = cost_so_far(thread);
}

static void add_capture(struct passes *passes, row_id thread, row_id region, struct cost cost,
                        bool finished)
{
    struct profile *profile = passes->counter->profile;
    struct region_row *row = PROFILE_ROW(profile, regions, region);
    struct region_name *name = &passes->regions->names.items[region - 1];
    if (row->passes == PROFILE_NIL) {
        row->passes = row->executed = row->branches = 0;
        name->first_thread = thread;
    }
    name->has_many_threads |= thread != name->first_thread;
    row->passes++;
    row->executed += cost.executed;
    row->branches += cost.branches;
    struct capture_row capture = capture_unmeasured(region, thread);
    capture.executed = cost.executed;
    capture.branches = cost.branches;
    capture.abandoned = !finished;
    if (profile->captures.count < CAPTURE_LIMIT)
        VEC_PUSH(&profile->captures, capture);
}

void region_passes_on_close(struct counted_thread *thread, const struct pass *pass, bool finished)
{
    struct passes *passes = thread->counter->passes;
    catch_up_with_others(thread);
    struct cost cost = cost_so_far(thread);
    cost.executed -= pass->before.executed;
    cost.branches -= pass->before.branches;
    add_capture(passes, thread->thread->row, pass->boundary->region, cost, finished);
    nesting_of(thread, pass->boundary->region)->open = false;
    thread->passes->open_regions--;
    passes->open_regions--;
}

static void close_region(struct counted_thread *thread, row_id region, bool finished)
{
    VEC_EACH (pass, &thread->passes->open)
        if (pass->boundary->region == region)
            return pass_close(thread, pass, finished);
}

// A marker is no part of its own region.
void region_passes_on_marker(struct counted_thread *thread, struct span *span,
                             const struct boundary *boundary, uint32_t sp)
{
    struct nesting *nesting = nesting_of(thread, boundary->region);
    struct nesting next = *nesting;
    bool begins = boundary->kind == BOUNDARY_BEGIN;
    bool outermost = begins ? nesting_begin(&next, sp, boundary->address) : nesting_end(&next, sp);
    if (outermost && nesting->open) {
        walk_count_span(thread, span, -1);
        close_region(thread, boundary->region, !begins);
        region_passes_cross_if_due(thread);
        walk_count_span(thread, span, 1);
    }
    *nesting = next;
    if (outermost && begins)
        open_region(thread, boundary, sp);
}

static void add_place(struct map *places, struct place place)
{
    map_slot(places, (uintptr_t)place.module, place.address)->number = true;
}

// The samplers will need this to tell a stack that is beneath the function.
void region_passes_note_way_out(struct region_set *regions, const struct pass *pass,
                                const struct span *from, const struct span *to, uint32_t sp)
{
    if (from->ending == ENDS_RETURN && sp == pass->sp)
        add_place(&regions->returns, to->place);
    else if (from->ending != ENDS_RETURN && sp + CALL_PUSHES == pass->sp)
        add_place(&regions->tail_calls, to->place);
}

void region_passes_on_entry(struct counted_thread *thread, const struct span *span,
                            const struct boundary *boundary, uint32_t sp)
{
    struct region_set *regions = thread->counter->passes->regions;
    if (!region_set_applies(regions, boundary))
        return;
    if (nesting_of(thread, boundary->region)->open) {
        regions->names.items[boundary->region - 1].reentered = true;
        return;
    }
    add_place(&regions->entries, span->place);
    nesting_of(thread, boundary->region)->open = true;
    open_region(thread, boundary, sp);
}

void region_passes_finish(struct passes *passes)
{
    struct profile *profile = passes->counter->profile;
    if (passes->regions && !passes->narrows && !profile->captures.count) {
        region_set_take_whole_program(passes->regions);
        add_capture(passes, 1, passes->regions->whole_program, passes->of_ended_threads, true);
    }
    VEC_EACH (region, &profile->regions)
        if (region->passes == PROFILE_NIL)
            region->passes = region->executed = region->branches = 0;
}
