// A function's pass ends when the stack pointer shows that control has left its frame. That needs
// no knowledge of the callers, so it works just as well after a thread has run unobserved.
#include "count/open_passes.h"

enum {
    POPPED_ARGUMENTS = 1024, // the most that a return takes off the stack
    STACK_REACH = 1 << 28,   // a stack pointer further off is on another stack
};

struct passes *passes_new(struct counter *counter, struct region_set *regions,
                          const struct call_watcher *calls)
{
    struct passes *passes = NEW(struct passes);
    *passes = (struct passes){.counter = counter,
                              .regions = regions,
                              .calls = calls,
                              .narrows = regions && regions->narrows,
                              .all_threads = regions && regions->all_threads};
    counter->tally.spans.point_at = points_at;
    counter->tally.spans.points = passes;
    return passes;
}

void passes_free(struct passes *passes)
{
    if (!passes)
        return;
    region_passes_finish(passes);
    pool_free(&passes->pool);
    map_free(&passes->points);
    map_free(&passes->scanned);
    VEC_FREE(&passes->watched);
    free(passes);
}

struct pass *pass_open(struct counted_thread *thread, const struct boundary *boundary, uint32_t sp)
{
    thread->passes->last_sp = is_marker(boundary) ? sp : sp - CALL_PUSHES;
    VEC_PUSH(&thread->passes->open,
             (struct pass){boundary, sp, .before = {thread->executed, thread->branches}});
    return &VEC_LAST(&thread->passes->open);
}

void pass_close(struct counted_thread *thread, struct pass *slot, bool finished)
{
    struct pass pass = *slot;
    for (thread->passes->open.count--; slot < &VEC_LAST(&thread->passes->open) + 1; slot++)
        *slot = slot[1];
    if (pass.boundary->indirect)
        thread->passes->resolver = finished ? pass.boundary : NULL;
    else if (pass.boundary->region)
        region_passes_on_close(thread, &pass, finished);
    else
        watched_calls_on_close(thread, &pass, finished);
}

void passes_start_thread(struct counted_thread *thread)
{
    thread->passes = NEW(struct thread_passes);
    region_passes_cross_if_due(thread);
    // The program's own markers come first, before a library can offer a function of their name.
    address_list entrances = {0};
    if (!thread->counter->passes->scanned.used)
        passes_find_entrances(thread, &entrances);
    VEC_FREE(&entrances);
}

void passes_finish_thread(struct counted_thread *thread)
{
    while (thread->passes->open.count)
        pass_close(thread, &VEC_LAST(&thread->passes->open), false);
    thread->counter->passes->of_ended_threads.executed += thread->executed;
    thread->counter->passes->of_ended_threads.branches += thread->branches;
    watched_calls_finish_thread(thread);
    VEC_FREE(&thread->passes->open);
    VEC_FREE(&thread->passes->nestings);
    free(thread->passes);
    thread->passes = NULL;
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
        pass->in_callee = span_calls(from);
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
    if (span_calls(from)) {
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

static void follow_transfer(struct counted_thread *thread, const struct span *from,
                            const struct span *to, uint32_t sp)
{
    struct thread_passes *own = thread->passes;
    for (size_t index = own->open.count; index-- > 0;) {
        struct pass *pass = &own->open.items[index];
        if (is_region(pass->boundary) && !is_marker(pass->boundary))
            region_passes_note_way_out(thread->counter->passes->regions, pass, from, to, sp);
        bool leaps = follow_callee(pass, from, sp);
        bool left = has_left(pass, from, to, sp, own->last_sp, leaps);
        bool returned = from->ending == ENDS_RETURN && sp == pass->sp && !leaps;
        if (left && !returned && pass->boundary->region)
            thread->counter->passes->regions->is_left_abruptly = true;
        if (left)
            pass_close(thread, pass, returned);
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
            region_passes_on_marker(thread, from, &point->boundary, sp);
    if (thread->passes->open.count && heard)
        follow_transfer(thread, from, to, sp);
    region_passes_cross_if_due(thread);
    return was_inside && !thread->outside;
}

bool pass_is_under_way(const struct counted_thread *thread, const struct boundary *boundary,
                       uint32_t sp)
{
    const struct thread_passes *own = thread->passes;
    for (size_t index = own->open.count; index-- > 0 && own->open.items[index].sp == sp;)
        if (own->open.items[index].boundary == boundary)
            return true;
    return false;
}

void passes_arrive(struct counted_thread *thread, const struct span *span, uint32_t sp)
{
    for (const struct point *point = span->point; point; point = point->next)
        if (!is_marker(&point->boundary) && is_region(&point->boundary))
            region_passes_on_entry(thread, span, &point->boundary, sp + CALL_PUSHES);
    region_passes_cross_if_due(thread);
    const struct point *watched = passes_watched_point(span);
    if (watched)
        watched_calls_on_entry(thread, watched, sp + CALL_PUSHES);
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
        points_add_resolved(thread, (const struct point *)thread->passes->resolver);
    thread->passes->resolver = NULL;

    const struct point *watched = passes_watched_point(span);
    if (watched)
        watched_calls_on_stop(thread, span, watched);
    const struct engine *engine = thread->counter->engine;
    uint32_t sp = registers_sp(thread_registers(thread->thread)) + CALL_PUSHES;
    for (const struct point *point = span->point; point; point = point->next) {
        const struct boundary *boundary = &point->boundary;
        if (!points_stop_at_entry(passes, boundary))
            continue;
        if (boundary->indirect && !pass_is_under_way(thread, boundary, sp))
            pass_open(thread, boundary, sp);
        if ((boundary->region || boundary->indirect) && engine->stop_returns_to &&
            thread->space->engine_state)
            engine->stop_returns_to(thread, return_address(thread->thread));
    }
}
