// The step engine: the CPU runs each instruction where it is, and stops. It changes no code and
// emulates no branch, which makes it the reference for the others.
#include "count/simulate.h"

static bool is_last(const struct counted_thread *thread, remote_address pc)
{
    return pc == thread->span_start + span_last_offset(thread->span);
}

static bool emulate_exclusive(struct counted_thread *thread)
{
    const struct span *span = thread->span;
    return span && span->exclusive &&
           instruction_emulate_exclusive(thread->thread,
                                         span->bytes + (thread_pc(thread) - thread->span_start),
                                         &thread->monitor);
}

// A system call has stops of its own, at which its arguments and result can be seen.
static void take_step(struct counted_thread *thread)
{
    for (simulate_before_step(thread); emulate_exclusive(thread); simulate_before_step(thread)) {
        simulate_after_step(thread);
        if (thread_pc(thread) == thread->span_start + thread->span->size)
            return walk_finish_span(thread);
    }
    thread->stepped_from = thread_pc(thread);
    bool at_syscall = thread->span && thread->span->ending == ENDS_SYSCALL &&
                      is_last(thread, thread->stepped_from);
    thread->thread->resume = at_syscall ? RESUME_TO_SYSCALL : RESUME_STEP;
}

static bool enter(struct counted_thread *thread, struct region *region, struct span *span)
{
    (void)region;
    thread->span = span;
    thread->span_start = thread_pc(thread);
    take_step(thread);
    return true;
}

// Under KVM a step over `cpuid` can run the next instruction too, so the PC has to be believed.
static bool is_still_in_span(struct counted_thread *thread, remote_address pc)
{
    const struct span *span = thread->span;
    uint32_t last = span_last_offset(span);
    if (is_last(thread, thread->stepped_from))
        return pc == thread->stepped_from &&
               instruction_repeats(span->bytes + last, span_last_length(span));
    return pc >= thread->stepped_from && pc <= thread->span_start + last;
}

static bool on_trap(struct counted_thread *thread, enum trap trap)
{
    if (trap != TRAP_BY_STEP || thread->thread->resume != RESUME_STEP)
        return false;
    const struct span *span = thread->span;
    remote_address pc = thread_pc(thread), from = thread->stepped_from;
    if (span && pc > from && pc <= thread->span_start + span->size)
        instruction_hide_step(thread->thread, span->bytes + (from - thread->span_start), pc - from);
    simulate_after_step(thread);
    if (span && is_still_in_span(thread, pc))
        take_step(thread);
    else
        walk_finish_span(thread);
    return true;
}

const struct engine step_engine = {
    .name = "step",
    .enter = enter,
    .on_trap = on_trap,
    .leave = walk_leave_span,
};
