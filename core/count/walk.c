#include <sys/syscall.h>

#include "count/passes.h"
#include "count/simulate.h"

static struct found_code find_destination(struct counted_thread *thread)
{
    return code_find(&thread->space->code, thread->thread, thread_pc(thread));
}

void walk_count_span(struct counted_thread *thread, struct span *span, int64_t times)
{
    if (thread->outside)
        return;
    tally_arrivals(&thread->tally, span, times);
    thread->executed += times * span->instructions;
    thread->branches += times * span_branches(span);
}

static remote_address thread_sp(struct counted_thread *thread)
{
    return registers_sp(thread_registers(thread->thread));
}

static void arrive_at(struct counted_thread *thread, struct found_code to, bool stepping)
{
    if (to.span && thread->passes) {
        passes_arrive(thread, to.span, thread_sp(thread));
        walk_count_span(thread, to.span, 1);
        passes_on_stop(thread, to.span);
        if (roaming_takes(thread, to.span, stepping))
            return;
    } else if (to.span) {
        walk_count_span(thread, to.span, 1);
    }
    thread->engine = thread->counter->engine;
    if (stepping || !to.span || thread->space->stepped || thread->thread->process->released ||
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
                                .sp = thread_sp(thread),
                                .number = totals_number(&thread->counter->totals, from, to)};
    call_stack_follow(thread->stack, &transfer, 1);
}

void walk_finish_span(struct counted_thread *thread)
{
    struct span *from = thread->span;
    struct found_code to = find_destination(thread);
    bool inside = from && (!thread->passes ||
                           passes_leave_span(thread, from, to.span, thread_sp(thread),
                                             to.span && totals_must_hear(from, to.span->place)));
    if (inside && to.span) {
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
    if (thread->outside)
        return;
    if (done == span->instructions && span->ending == ENDS_SYSCALL)
        count_way_out_of_syscall(thread, span);
    if (done < span->instructions)
        walk_count_span(thread, spans_suffix(&thread->counter->tally.spans, span, done), -1);
}

void walk_leave(struct counted_thread *thread, remote_address pc)
{
    if (thread->engine)
        thread->engine->leave(thread, pc);
    thread->engine = NULL;
}

void walk_leave_span(struct counted_thread *thread, remote_address pc)
{
    simulate_up_to(thread, pc);
    if (thread->span)
        walk_abandon_span(thread, thread->span, span_index(thread->span, pc - thread->span_start));
    thread->span = NULL;
}
