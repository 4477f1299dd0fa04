#include <sys/syscall.h>

#include "count/engine.h"

struct destination {
    struct region *region;
    struct span *span; // NULL where the thread is about to fault
};

static struct destination find_destination(struct counted_thread *thread)
{
    struct code *code = &thread->space->code;
    remote_address pc = thread_pc(thread);
    struct region *region = code_region_at(code, thread->thread, pc);
    return (struct destination){region,
                                region ? code_span_at(code, thread->thread, region, pc) : NULL};
}

static void arrive_at(struct counted_thread *thread, struct destination to, bool stepping)
{
    if (to.span) {
        tally_arrivals(&thread->tally, to.span, 1);
        thread->executed += to.span->instructions;
    }
    thread->engine = thread->counter->engine;
    if (stepping || !to.span || thread->space->stepped ||
        !thread->engine->enter(thread, to.region, to.span)) {
        thread->engine = &step_engine;
        step_engine.enter(thread, to.region, to.span);
    }
}

void walk_arrive(struct counted_thread *thread)
{
    arrive_at(thread, find_destination(thread), false);
}

void walk_arrive_stepping(struct counted_thread *thread)
{
    arrive_at(thread, find_destination(thread), true);
}

static void report_transfer(struct counted_thread *thread, struct span *from, struct place to)
{
    if (!thread->stack || !totals_must_hear(from, to))
        return;
    struct transfer transfer = {.executed = thread->executed,
                                .sp = registers_sp(thread_registers(thread->thread)),
                                .number = totals_number(&thread->counter->totals, from, to)};
    call_stack_follow(thread->stack, &transfer, 1);
}

void walk_finish_span(struct counted_thread *thread)
{
    struct span *from = thread->span;
    struct destination to = find_destination(thread);
    if (from && to.span) {
        if (from->ending == ENDS_RETURN)
            to.span->returns++;
        else
            tally_edge(&thread->counter->tally, from, to.span->place)->count++;
        report_transfer(thread, from, to.span->place);
    }
    arrive_at(thread, to, false);
}

// A signal that comes as a system call returns finds the thread at the next instruction.
static void count_way_out_of_syscall(struct counted_thread *thread, const struct span *span)
{
    const struct registers *registers = thread_registers(thread->thread);
    long number = syscall_in_progress(registers).number;
    struct place next = {span->place.module, span->place.address + span->size};
    if (number != SYS_exit && number != SYS_exit_group && !syscall_will_restart(registers))
        tally_edge(&thread->counter->tally, span, next)->count++;
}

void walk_abandon_span(struct counted_thread *thread, struct span *span, uint32_t done)
{
    if (done == span->instructions && span->ending == ENDS_SYSCALL)
        count_way_out_of_syscall(thread, span);
    if (done == span->instructions)
        return;
    tally_arrivals(&thread->tally, spans_suffix(&thread->counter->tally.spans, span, done), -1);
    thread->executed -= span->instructions - done;
}

void walk_leave(struct counted_thread *thread, remote_address pc)
{
    if (thread->engine)
        thread->engine->leave(thread, pc);
    thread->engine = NULL;
}

void walk_leave_span(struct counted_thread *thread, remote_address pc)
{
    if (thread->span)
        walk_abandon_span(thread, thread->span, span_index(thread->span, pc - thread->span_start));
    thread->span = NULL;
}
