// Outside every region, the breakpoint engine lets a thread run natively, unobserved. Breakpoints
// guard the entrances. One has to be lifted for a thread to go through, so no thread roams then.
#include <sys/mman.h>
#include <sys/syscall.h>

#include "count/breakpoint.h"
#include "count/passes.h"

static bool any_other_walks(const struct counted_thread *thread,
                            bool (*matches)(const struct counted_thread *, remote_address),
                            remote_address address)
{
    VEC_EACH (other, &thread->counter->threads)
        if (*other != thread && (*other)->space == thread->space && (*other)->span &&
            matches(*other, address))
            return true;
    return false;
}

static bool is_at_point(const struct counted_thread *thread, remote_address unused)
{
    (void)unused;
    return thread->span->point && !thread->thread->in_syscall;
}

static bool is_heading_for(const struct counted_thread *thread, remote_address address)
{
    return thread->span_start + span_last_offset(thread->span) == address;
}

static bool guard(struct counted_thread *thread, remote_address address)
{
    struct found_code found = code_find(&thread->space->code, thread->thread, address);
    return found.span && !found.region->changeable &&
           breakpoint_plant(thread, address, found.span->bytes);
}

static bool guard_entrances(struct counted_thread *thread)
{
    struct entrances *entrances = &thread->space->entrances;
    if (!entrances->known) {
        entrances->addresses.count = 0;
        passes_find_entrances(thread, &entrances->addresses);
        entrances->known = true;
        entrances->guarded = false;
    }
    if (entrances->guarded || any_other_walks(thread, is_at_point, 0))
        return entrances->guarded;
    VEC_EACH (address, &entrances->addresses)
        if (!guard(thread, *address))
            return false;
    return entrances->guarded = true;
}

// A breakpoint that is left from a pass through a region goes when it is first in the way.
static bool enter(struct counted_thread *thread, struct region *region, struct span *span)
{
    (void)region;
    remote_address pc = thread_pc(thread);
    if (span->point || !passes_is_idle(thread) || !guard_entrances(thread))
        return false;
    if (breakpoint_is_at(thread, pc) && any_other_walks(thread, is_heading_for, pc))
        return false;
    breakpoint_lift(thread, pc);
    thread->span = NULL;
    thread->thread->resume = RESUME_TO_SYSCALL;
    return thread->thread->runs_long = true;
}

static bool on_trap(struct counted_thread *thread, enum trap trap)
{
    remote_address address = thread_pc(thread) - BREAKPOINT_ADVANCE;
    if (trap != TRAP_BY_BREAKPOINT || !breakpoint_has_been_at(thread, address))
        return false;
    registers_set_pc(thread_change_registers(thread->thread), address);
    walk_arrive(thread);
    return true;
}

static const struct engine roaming_engine = {
    .enter = enter,
    .on_trap = on_trap,
    .leave = walk_leave_span,
};

static bool may_roam(const struct counted_thread *thread)
{
    return thread->counter->engine == &breakpoint_engine && thread->passes &&
           !thread->space->stepped && !thread->sim;
}

bool roaming_takes(struct counted_thread *thread, struct span *span, bool stepping)
{
    thread->thread->runs_long = false;
    if (!may_roam(thread))
        return false;
    if (span->point && breakpoint_is_at(thread, thread_pc(thread))) {
        roaming_recall(thread);
        breakpoint_lift(thread, thread_pc(thread));
        thread->space->entrances.guarded = false;
    }
    if (stepping || !enter(thread, NULL, span))
        return false;
    thread->engine = &roaming_engine;
    return true;
}

void roaming_recall(struct counted_thread *thread)
{
    if (thread->counter->engine == &breakpoint_engine)
        thread_wait_for_others(thread->thread);
}

// It comes to another stop first if it has already hit a breakpoint, or is to repeat a call.
void roaming_on_interrupt(struct counted_thread *thread)
{
    if (thread->engine == &roaming_engine && !thread_trap_is_pending(thread->thread) &&
        !syscall_will_restart(thread_registers(thread->thread)))
        walk_arrive(thread);
}

void roaming_on_new_code(struct counted_thread *thread)
{
    thread->space->entrances.known = false;
    roaming_recall(thread);
}

void roaming_after_syscall(struct counted_thread *thread)
{
    const struct syscall *call = &thread->syscall;
    bool protects = call->number == SYS_mprotect || call->number == SYS_pkey_mprotect;
    bool maps_file = call->number == SYS_mmap && !(call->arguments[3] & MAP_ANONYMOUS);
    if (may_roam(thread) && (protects || maps_file) && call->arguments[2] & PROT_EXEC)
        roaming_on_new_code(thread);
}
