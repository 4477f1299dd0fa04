// A function's pass ends when the stack pointer shows that control has left its frame. That needs
// no knowledge of the callers, so it works just as well after a thread has run unobserved.
#include "count/passes.h"

#include <sys/mman.h>

#include "arch/lane.h"
#include "region/nesting.h"

enum {
    POPPED_ARGUMENTS = 1024, // the most that a return takes off the stack
    STACK_REACH = 1 << 28,   // a stack pointer further off is on another stack
};

struct cost {
    int64_t executed, branches;
};

struct pass {
    const struct boundary *boundary; // at which it began
    uint32_t sp;                     // after the function's return, or at the marker
    uint32_t frameless_calls;        // that it has open, and that will return with the same `sp`
    uint32_t callee_sp;
    bool in_callee;
    struct cost before;
    void *call; // the watcher's
    bool due;   // the watcher is to see it, at the stop that comes now
};

struct thread_passes {
    VEC(struct pass) open;        // outermost first
    VEC(struct nesting) nestings; // by region; a function uses only `open`
    VEC(uint64_t) countdowns;     // calls that the watcher lets pass
    int open_regions;
    uint32_t last_sp;                // after the last call, return or jump between functions
    const struct boundary *resolver; // has just returned
};

struct passes {
    struct counter *counter;
    struct region_set *regions;
    const struct call_watcher *calls;
    bool narrows, all_threads;

    struct pool pool;
    struct map points, scanned;        // by place, and by module
    VEC(const struct point *) watched; // by countdown
    int open_regions;
    struct cost of_ended_threads;
    bool catching_up;
};

static bool is_marker(const struct boundary *boundary)
{
    return boundary->kind != BOUNDARY_FUNCTION;
}

static bool is_region(const struct boundary *boundary)
{
    return boundary->region && !boundary->indirect;
}

static bool is_watched(const struct boundary *boundary)
{
    return !boundary->region && !boundary->indirect;
}

static struct point *add_point(struct passes *passes, struct module *module,
                               struct boundary boundary, struct place chosen)
{
    union map_value *first = map_slot(&passes->points, (uintptr_t)module, boundary.address);
    for (const struct point *known = first->pointer; known; known = known->next)
        if (known->boundary.region == boundary.region && known->boundary.kind == boundary.kind)
            return first->pointer;
    struct point *point = POOL_NEW(&passes->pool, struct point);
    *point = (struct point){boundary, first->pointer, chosen, passes->watched.count};
    if (is_watched(&boundary))
        VEC_PUSH(&passes->watched, point);
    return first->pointer = point;
}

static void scan(struct passes *passes, struct module *module)
{
    if (map_get(&passes->scanned, (uintptr_t)module, 0).number)
        return;
    map_slot(&passes->scanned, (uintptr_t)module, 0)->number = true;
    if (passes->regions)
        VEC_EACH (boundary, region_set_boundaries(passes->regions, module))
            add_point(passes, module, *boundary, (struct place){0});
    function_list watched = {0};
    if (passes->calls)
        passes->calls->choose(passes->calls->watcher, module, &watched);
    VEC_EACH (function, &watched)
        add_point(passes, module,
                  (struct boundary){function->address, BOUNDARY_FUNCTION, function->indirect, 0},
                  (struct place){module, function->address});
    function_list_free(&watched);
}

static const struct point *point_at(void *passes, struct place place, bool *alone)
{
    scan(passes, place.module);
    const struct point *first =
        map_get(&((struct passes *)passes)->points, (uintptr_t)place.module, place.address).pointer;
    for (const struct point *point = first; point; point = point->next)
        *alone |= is_marker(&point->boundary);
    return first;
}

struct passes *passes_new(struct counter *counter, struct region_set *regions,
                          const struct call_watcher *calls)
{
    struct passes *passes = NEW(struct passes);
    *passes = (struct passes){.counter = counter,
                              .regions = regions,
                              .calls = calls,
                              .narrows = regions && regions->narrows,
                              .all_threads = regions && regions->all_threads};
    counter->tally.spans.point_at = point_at;
    counter->tally.spans.points = passes;
    return passes;
}

void passes_find_entrances(struct counted_thread *thread, address_list *entrances)
{
    struct passes *passes = thread->counter->passes;
    mapping_list mappings = {0};
    thread_read_mappings(thread->thread, &mappings);
    VEC_EACH (mapping, &mappings) {
        if (!(mapping->protection & PROT_EXEC) || !mapping->path[0])
            continue;
        struct place start = modules_locate(thread->counter->modules, thread->thread->tid, mapping);
        scan(passes, start.module);
        MAP_EACH (entry, &passes->points) {
            uint64_t offset = entry->subkey - start.address;
            bool opens = false;
            for (const struct point *point = entry->value.pointer; point; point = point->next)
                opens |= point->boundary.region && point->boundary.kind != BOUNDARY_END;
            if (opens && entry->key == (uintptr_t)start.module &&
                offset < mapping->end - mapping->start)
                VEC_PUSH(entrances, mapping->start + offset);
        }
    }
    mappings_free(&mappings);
}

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
static void cross_if_due(struct counted_thread *thread)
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

static struct cost cost_so_far(const struct counted_thread *thread, const struct boundary *boundary)
{
    const struct passes *passes = thread->counter->passes;
    if (!passes->all_threads || !boundary->region)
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

static void open_pass(struct counted_thread *thread, const struct boundary *boundary, uint32_t sp,
                      void *call)
{
    struct passes *passes = thread->counter->passes;
    if (is_region(boundary)) {
        catch_up_with_others(thread);
        thread->passes->open_regions++;
        if (!passes->open_regions++ && passes->all_threads)
            roaming_recall(thread);
    }
    thread->passes->last_sp = is_marker(boundary) ? sp : sp - CALL_PUSHES;
    VEC_PUSH(&thread->passes->open,
             (struct pass){boundary, sp, .before = cost_so_far(thread, boundary), .call = call});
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

void passes_free(struct passes *passes)
{
    if (!passes)
        return;
    struct profile *profile = passes->counter->profile;
    if (passes->regions && !passes->narrows && !profile->captures.count) {
        region_set_take_whole_program(passes->regions);
        add_capture(passes, 1, passes->regions->whole_program, passes->of_ended_threads, true);
    }
    VEC_EACH (region, &profile->regions)
        if (region->passes == PROFILE_NIL)
            region->passes = region->executed = region->branches = 0;
    pool_free(&passes->pool);
    map_free(&passes->points);
    map_free(&passes->scanned);
    VEC_FREE(&passes->watched);
    free(passes);
}

static void close_pass(struct counted_thread *thread, struct pass *slot, bool finished)
{
    struct passes *passes = thread->counter->passes;
    struct pass pass = *slot;
    for (thread->passes->open.count--; slot < &VEC_LAST(&thread->passes->open) + 1; slot++)
        *slot = slot[1];
    if (pass.boundary->indirect) {
        thread->passes->resolver = finished ? pass.boundary : NULL;
        return;
    }
    if (pass.boundary->region)
        catch_up_with_others(thread);
    struct cost cost = cost_so_far(thread, pass.boundary);
    cost.executed -= pass.before.executed;
    cost.branches -= pass.before.branches;
    if (pass.call)
        passes->calls->leave(passes->calls->watcher, pass.call, cost.executed, finished);
    if (!pass.boundary->region)
        return;
    add_capture(passes, thread->thread->row, pass.boundary->region, cost, finished);
    nesting_of(thread, pass.boundary->region)->open = false;
    thread->passes->open_regions--;
    passes->open_regions--;
}

static void close_region(struct counted_thread *thread, row_id region, bool finished)
{
    VEC_EACH (pass, &thread->passes->open)
        if (pass->boundary->region == region)
            return close_pass(thread, pass, finished);
}

void passes_start_thread(struct counted_thread *thread)
{
    thread->passes = NEW(struct thread_passes);
    cross_if_due(thread);
    // The program's own markers come first, before a library can offer a function of their name.
    address_list entrances = {0};
    if (!thread->counter->passes->scanned.used)
        passes_find_entrances(thread, &entrances);
    VEC_FREE(&entrances);
}

void passes_finish_thread(struct counted_thread *thread)
{
    while (thread->passes->open.count)
        close_pass(thread, &VEC_LAST(&thread->passes->open), false);
    thread->counter->passes->of_ended_threads.executed += thread->executed;
    thread->counter->passes->of_ended_threads.branches += thread->branches;
    const struct passes *passes = thread->counter->passes;
    for (size_t index = 0; index < thread->passes->countdowns.count; index++)
        passes->calls->return_passes(passes->calls->watcher, thread->thread,
                                     passes->watched.items[index]->chosen,
                                     thread->passes->countdowns.items[index]);
    VEC_FREE(&thread->passes->countdowns);
    VEC_FREE(&thread->passes->open);
    VEC_FREE(&thread->passes->nestings);
    free(thread->passes);
    thread->passes = NULL;
}

// A marker is no part of its own region.
static void pass_marker(struct counted_thread *thread, struct span *span,
                        const struct boundary *boundary, uint32_t sp)
{
    struct nesting *nesting = nesting_of(thread, boundary->region);
    struct nesting next = *nesting;
    bool begins = boundary->kind == BOUNDARY_BEGIN;
    bool outermost = begins ? nesting_begin(&next, sp, boundary->address) : nesting_end(&next, sp);
    if (outermost && nesting->open) {
        walk_count_span(thread, span, -1);
        close_region(thread, boundary->region, !begins);
        cross_if_due(thread);
        walk_count_span(thread, span, 1);
    }
    *nesting = next;
    if (outermost && begins)
        open_pass(thread, boundary, sp, NULL);
}

// One that lands amid a function comes from longjmp or an exception.
static bool lands_amid_function(const struct span *from, const struct span *to)
{
    struct function_bounds bounds;
    return from->ending == ENDS_INDIRECT_JUMP && to && module_function_at(to->place, &bounds) &&
           bounds.entry != to->place.address;
}

// On AArch64 an exception ends in a return, which leaps over the outermost call that the pass has
// under way. Follows that call, and returns whether this is such a leap.
static bool follow_callee(struct pass *pass, const struct span *from, uint32_t sp)
{
    int32_t height = pass->in_callee ? height_above(sp, pass->callee_sp) : 0;
    // A PLT stub or a tail call goes on with the same call.
    bool goes_on = pass->in_callee && !height && from->ending != ENDS_RETURN;
    if (height >= 0 && !goes_on) {
        pass->in_callee = from->ending == ENDS_CALL || from->ending == ENDS_INDIRECT_CALL;
        pass->callee_sp = sp;
    }
    return !CALL_PUSHES && from->ending == ENDS_RETURN && height > 0;
}

// Where a call pushes nothing, the function can have the stack pointer that its caller will have,
// and an exception can end in a return.
static bool has_left(struct pass *pass, const struct span *from, const struct span *to, uint32_t sp,
                     uint32_t last_sp, bool leaps)
{
    int32_t height = height_above(sp, pass->sp);
    bool from_below = height_above(last_sp, pass->sp) < 0;
    if (height < 0 || height > STACK_REACH)
        return false;
    if (is_marker(pass->boundary))
        return height > 0 && from_below && (leaps || lands_amid_function(from, to));
    if (from->ending == ENDS_CALL || from->ending == ENDS_INDIRECT_CALL) {
        pass->frameless_calls += !height;
        return false;
    }
    if (from->ending != ENDS_RETURN)
        return (height > 0 || from_below) && lands_amid_function(from, to);
    if (!height && pass->frameless_calls) {
        pass->frameless_calls--;
        return false;
    }
    return !height || (CALL_PUSHES ? height < POPPED_ARGUMENTS : from_below);
}

static void add_place(struct map *places, struct place place)
{
    map_slot(places, (uintptr_t)place.module, place.address)->number = true;
}

// The samplers will need this to tell a stack that is beneath the function.
static void note_way_out(struct region_set *regions, const struct pass *pass,
                         const struct span *from, const struct span *to, uint32_t sp)
{
    if (from->ending == ENDS_RETURN && sp == pass->sp)
        add_place(&regions->returns, to->place);
    else if (from->ending != ENDS_RETURN && sp + CALL_PUSHES == pass->sp)
        add_place(&regions->tail_calls, to->place);
}

static void follow_transfer(struct counted_thread *thread, const struct span *from,
                            const struct span *to, uint32_t sp)
{
    struct thread_passes *own = thread->passes;
    for (size_t index = own->open.count; index-- > 0;) {
        struct pass *pass = &own->open.items[index];
        if (is_region(pass->boundary) && !is_marker(pass->boundary))
            note_way_out(thread->counter->passes->regions, pass, from, to, sp);
        bool leaps = follow_callee(pass, from, sp);
        bool left = has_left(pass, from, to, sp, own->last_sp, leaps);
        bool returned = from->ending == ENDS_RETURN && sp == pass->sp && !leaps;
        if (left && !returned && pass->boundary->region)
            thread->counter->passes->regions->is_left_abruptly = true;
        if (left)
            close_pass(thread, pass, returned);
        else if (!is_marker(pass->boundary)) // those further out are higher still
            break;
    }
    own->last_sp = sp;
}

bool passes_leave_span(struct counted_thread *thread, struct span *from, const struct span *to,
                       uint32_t sp, bool heard)
{
    bool was_inside = !thread->outside;
    for (const struct point *point = from->point; point; point = point->next)
        if (is_marker(&point->boundary))
            pass_marker(thread, from, &point->boundary, sp);
    if (thread->passes->open.count && heard)
        follow_transfer(thread, from, to, sp);
    cross_if_due(thread);
    return was_inside && !thread->outside;
}

// A loop or a signal can bring a thread back to the entry of a call that is under way.
static bool is_under_way(const struct thread_passes *own, const struct boundary *boundary,
                         uint32_t sp)
{
    for (size_t index = own->open.count; index-- > 0 && own->open.items[index].sp == sp;)
        if (own->open.items[index].boundary == boundary)
            return true;
    return false;
}

static uint64_t *countdown_of(struct counted_thread *thread, const struct point *point)
{
    while (thread->passes->countdowns.count <= point->countdown)
        VEC_PUSH(&thread->passes->countdowns, 0);
    return &thread->passes->countdowns.items[point->countdown];
}

// Calls that pass unseen are followed too, or a loop back to the entry would look like another.
static void open_call(struct counted_thread *thread, const struct point *point, uint32_t sp)
{
    if (!point || thread->outside || is_under_way(thread->passes, &point->boundary, sp))
        return;
    uint64_t *countdown = countdown_of(thread, point);
    open_pass(thread, &point->boundary, sp, NULL);
    VEC_LAST(&thread->passes->open).due = !*countdown;
    *countdown -= *countdown > 0;
}

void passes_arrive(struct counted_thread *thread, const struct span *span, uint32_t sp)
{
    struct region_set *regions = thread->counter->passes->regions;
    for (const struct point *point = span->point; point; point = point->next) {
        const struct boundary *boundary = &point->boundary;
        if (is_marker(boundary) || !is_region(boundary) || !region_set_applies(regions, boundary))
            continue;
        if (nesting_of(thread, boundary->region)->open) {
            regions->names.items[boundary->region - 1].reentered = true;
            continue;
        }
        add_place(&regions->entries, span->place);
        nesting_of(thread, boundary->region)->open = true;
        open_pass(thread, boundary, sp + CALL_PUSHES, NULL);
    }
    cross_if_due(thread);
    open_call(thread, passes_watched_point(span), sp + CALL_PUSHES);
}

static bool stops_at_entry(const struct passes *passes, const struct boundary *boundary)
{
    return !is_marker(boundary) && (passes->all_threads || !is_region(boundary));
}

bool passes_must_stop(const struct passes *passes, const struct span *from, const struct span *to)
{
    for (const struct point *point = from ? from->point : NULL; point; point = point->next)
        if (passes->all_threads && is_marker(&point->boundary))
            return true;
    for (const struct point *point = to ? to->point : NULL; point; point = point->next)
        if (is_watched(&point->boundary) ? point->countdown >= COUNTDOWN_LIMIT
                                         : stops_at_entry(passes, &point->boundary))
            return true;
    return false;
}

const struct point *passes_watched_point(const struct span *span)
{
    const struct point *point = span->point;
    while (point && !is_watched(&point->boundary))
        point = point->next;
    return point;
}

static void open_resolver(struct counted_thread *thread, const struct boundary *boundary,
                          uint32_t sp)
{
    if (!is_under_way(thread->passes, boundary, sp))
        open_pass(thread, boundary, sp, NULL);
}

static void show_call_if_due(struct counted_thread *thread, const struct span *span,
                             const struct point *point)
{
    const struct call_watcher *calls = thread->counter->passes->calls;
    const struct engine *engine = thread->counter->engine;
    uint64_t *countdown = countdown_of(thread, point);
    struct pass *pass = thread->passes->open.count ? &VEC_LAST(&thread->passes->open) : NULL;
    if (pass && pass->due) {
        pass->due = false;
        pass->call = calls->enter(calls->watcher, thread->thread, point->chosen,
                                  thread_pc(thread) - span->place.address, countdown);
    }
    if (engine->set_countdown && point->countdown < COUNTDOWN_LIMIT)
        engine->set_countdown(thread, point->countdown, *countdown);
}

static void add_resolved_function(struct counted_thread *thread, const struct point *resolver)
{
    struct boundary boundary = resolver->boundary;
    struct code *code = &thread->space->code;
    remote_address chosen = syscall_result(thread_registers(thread->thread)); // the same register
    struct region *region = code_region_at(code, thread->thread, chosen);
    struct span *span = region ? code_span_at(code, thread->thread, region, chosen) : NULL;
    if (!span)
        return;
    boundary.address = span->place.address;
    boundary.indirect = false;
    span->point =
        add_point(thread->counter->passes, span->first_version, boundary, resolver->chosen);
    roaming_on_new_code(thread);
}

static remote_address return_address(struct thread *thread)
{
    const struct registers *registers = thread_registers(thread);
    remote_address address = registers_link(registers);
    if (CALL_PUSHES)
        thread_read(thread, registers_sp(registers), &address, sizeof address);
    return address;
}

void passes_on_stop(struct counted_thread *thread, const struct span *span)
{
    const struct passes *passes = thread->counter->passes;
    if (thread->passes->resolver)
        add_resolved_function(thread, (const struct point *)thread->passes->resolver);
    thread->passes->resolver = NULL;

    if (passes_watched_point(span))
        show_call_if_due(thread, span, passes_watched_point(span));
    const struct engine *engine = thread->counter->engine;
    uint32_t sp = registers_sp(thread_registers(thread->thread)) + CALL_PUSHES;
    for (const struct point *point = span->point; point; point = point->next) {
        const struct boundary *boundary = &point->boundary;
        if (!stops_at_entry(passes, boundary))
            continue;
        if (boundary->indirect)
            open_resolver(thread, boundary, sp);
        if ((boundary->region || boundary->indirect) && engine->stop_returns_to &&
            thread->space->engine_state)
            engine->stop_returns_to(thread, return_address(thread->thread));
    }
}
