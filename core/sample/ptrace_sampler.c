// Samples by stopping, at each tick, the threads that are running. A stop stands for the CPU time
// that its thread has used since the last one, and counts only if it found the thread in user code.
#include <sys/param.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "sample/samplers.h"
#include "sample/traced_clock.h"
#include "sample/user_time.h"
#include "tracee/handover.h"

// Where looking at every thread, or at one deep stack, takes long, it is done this many times less
// often than it could be.
enum { SCAN_SPACING = 4, UNWIND_SPACING = 25, SHALLOW_STACK = 256 };
enum { PERIODS_PER_SAMPLE = 16 }; // at most

struct sampled_space {
    struct code_map code;
    bool stale; // code may have been mapped since
};

struct sampled_thread {
    struct thread *thread;
    struct thread_times times;
    struct thread_samples samples;
    int64_t accounted_ns;                          // its CPU time at the last stop
    int64_t turns_when_seen;                       // at the last stop, or when it was found asleep
    int64_t asleep_since_ns;                       // or 0
    int64_t unwind_ns, spared_ns, spared_until_ns; // after a deep stack
    bool observed;
    bool napped;   // it was found asleep since the last stop that counted
    bool faulting; // it had page faults between the last two ticks
};

struct ptrace_sampler {
    struct recorder *recorder;
    struct collector_hooks hooks;
    row_id event;
    int64_t period_ns, spacing_ns; // between ticks: as asked for, and as kept up
    int64_t scan_ns;
    int timer_slack;
    unsigned short random[3];
    struct map threads; // by row
    call_stack stack;
    // The CPU time of threads after their last stop. It goes to the first stop of the next thread,
    // so that threads shorter than a period get their due on average.
    int64_t unclaimed_ns;
};

// The lesser of a task's last two durations, since one may have been stretched by chance.
static int64_t lasting_cost(int64_t *previous_ns, int64_t ns)
{
    int64_t cost = MIN(*previous_ns, ns);
    *previous_ns = ns;
    return cost;
}

static void on_new_program(struct ptrace_sampler *sampler, struct thread *thread)
{
    // With slack, ticks would ride on the program's own timers. Only now will it not be inherited.
    if (!sampler->threads.used)
        prctl(PR_SET_TIMERSLACK, 1);
    if (!thread->space->sampled)
        thread->space->sampled = NEW(struct sampled_space);
    if (!thread->sampled)
        thread->sampled = NEW(struct sampled_thread);
    struct sampled_thread *sampled = thread->sampled;
    sampled->thread = thread;

    thread_times_open(&sampled->times, thread->process->pid, thread->tid);
    thread_times_read_schedule(&sampled->times);
    sampled->accounted_ns = sampled->times.run_ns;
    map_slot(&sampler->threads, thread->row, 0)->pointer = sampled;
}

static void on_gone(struct ptrace_sampler *sampler, struct thread *thread)
{
    struct sampled_thread *sampled = thread->sampled;
    struct sampled_space *space = thread->space->sampled;
    if (space && thread->space->users == 1) {
        code_map_free(&space->code);
        free(space);
    }
    if (!sampled)
        return;
    if (map_get(&sampler->threads, thread->row, 0).pointer) { // unless it was killed in an exec
        thread_times_close(&sampled->times);
        map_slot(&sampler->threads, thread->row, 0)->pointer = NULL;
    }
    if (thread->in_exec)
        return;
    thread_samples_settle(&sampled->samples, sampler->recorder->profile, &sampled->times);
    free(sampled);
}

// The CPU time that a stopped thread has used since this was last asked.
static int64_t take_time(const struct ptrace_sampler *sampler, struct sampled_thread *sampled)
{
    if (!thread_times_read_schedule(&sampled->times))
        return sampler->period_ns;
    int64_t used = sampled->times.run_ns - sampled->accounted_ns;
    sampled->accounted_ns = sampled->times.run_ns;
    sampled->turns_when_seen = sampled->times.turns;
    return used;
}

// Returns whether the thread has had page faults since the last look.
static bool look_at_state(struct sampled_thread *sampled)
{
    int64_t faults = sampled->times.faults;
    thread_times_read_state(&sampled->times);
    // New code cannot run without a fault.
    struct sampled_space *space = sampled->thread->space->sampled;
    space->stale |= sampled->times.faults != faults;
    return sampled->times.faults != faults;
}

static void on_exiting(struct ptrace_sampler *sampler, struct sampled_thread *sampled)
{
    look_at_state(sampled);
    int64_t used = take_time(sampler, sampled);
    if (sampled->times.turns)
        sampler->unclaimed_ns += MIN(used, 2 * sampler->period_ns);
}

static size_t read_stack(void *thread, remote_address from, void *to, size_t size)
{
    return thread_read(thread, from, to, size);
}

static enum unwound unwind_thread(struct ptrace_sampler *sampler, struct thread *thread)
{
    struct sampled_space *space = thread->space->sampled;
    struct unwinder unwinder = {
        .sites = &sampler->recorder->sites, .code = &space->code, .stack = &sampler->stack};
    struct frame_registers registers = frame_registers_of_thread(thread_registers(thread));
    struct stack_memory memory = {.fetch = read_stack, .source = thread};
    return unwind_start(&unwinder, &registers) ? unwind_rest(&unwinder, &memory)
                                               : UNWOUND_TO_UNKNOWN;
}

static void refresh_code(struct ptrace_sampler *sampler, struct thread *thread)
{
    struct sampled_space *space = thread->space->sampled;
    code_map_refresh(&space->code, sampler->recorder->modules, thread->tid);
    space->stale = false;
}

static void take_sample(struct ptrace_sampler *sampler, struct sampled_thread *sampled, int64_t ns,
                        bool doubtful)
{
    struct thread *thread = sampled->thread;
    struct profile *profile = sampler->recorder->profile;
    enum unwound result = unwind_thread(sampler, thread);
    if (result == UNWOUND_TO_UNKNOWN)
        look_at_state(sampled);
    // A caller in unknown code may be only a wrong guess, but the PC itself is never one.
    bool stale = ((struct sampled_space *)thread->space->sampled)->stale || !sampler->stack.count;
    if (result == UNWOUND_TO_UNKNOWN && stale) {
        refresh_code(sampler, thread);
        result = unwind_thread(sampler, thread);
    }
    if (!sampler->stack.count) {
        PROFILE_ROW(profile, events, sampler->event)->lost += !thread->vanished;
        return;
    }
    bool complete = recorder_narrow(sampler->recorder, thread->tid, now_ns(), &sampler->stack,
                                    result == UNWOUND_ALL);
    row_id row = recorder_add_sample(sampler->recorder, sampler->event, thread->row,
                                     &sampler->stack, complete);
    // If luacpi was held up, the time that it missed is shared among all the thread's samples.
    int64_t fair_ns = MIN(ns, PERIODS_PER_SAMPLE * (sampler->spacing_ns + sampled->spared_ns));
    sampled->samples.unplaced_ns += ns - fair_ns;
    thread_samples_add(&sampled->samples, profile, row, fair_ns, doubtful);
}

// Whether the thread, when it was interrupted, had been woken but was still waiting for a CPU.
static bool was_waking(struct sampled_thread *sampled, int64_t turns_at_tick)
{
    return sampled->napped && syscall_in_progress(thread_registers(sampled->thread)).number >= 0 &&
           thread_times_read_schedule(&sampled->times) && sampled->times.turns != turns_at_tick;
}

static enum fault_evidence fault_evidence(struct thread *thread)
{
    struct frame_registers registers = frame_registers_of_thread(thread_registers(thread));
    uint8_t code[FAULT_CODE_SIZE] = {0};
    if (stopped_in_fault(&registers, NULL) == FAULT_NO)
        return FAULT_NO;
    thread_read(thread, registers.pc, code, sizeof code);
    return stopped_in_fault(&registers, code);
}

static void observe(struct ptrace_sampler *sampler, struct sampled_thread *sampled)
{
    struct thread *thread = sampled->thread;
    int64_t ns = take_time(sampler, sampled);
    sampled->napped = false;
    if (!sampled->observed) {
        ns += sampler->unclaimed_ns;
        sampler->unclaimed_ns = 0;
        sampled->observed = true;
    }
    const struct registers *registers = thread_registers(thread);
    if (thread->vanished || syscall_in_progress(registers).number >= 0)
        return;
    enum fault_evidence fault = fault_evidence(thread);
    if (fault != FAULT_YES)
        take_sample(sampler, sampled, ns, fault == FAULT_MAYBE && sampled->faulting);
}

static void recall(struct thread *thread, struct syscall *call, int64_t *began_ns)
{
    struct sampled_thread *sampled = thread->sampled;
    bool woke_just_now = call->number >= 0 && sampled->asleep_since_ns;
    struct thread_times times = sampled->times;
    if (woke_just_now && thread_times_read_schedule(&times) &&
        times.turns == sampled->turns_when_seen + 1)
        *began_ns = sampled->asleep_since_ns;
    sampled->asleep_since_ns = 0;
}

static void on_interrupted(struct ptrace_sampler *sampler, struct sampled_thread *sampled)
{
    int64_t start = now_ns();
    int64_t turns_at_tick = sampled->times.turns;
    if (was_waking(sampled, turns_at_tick))
        sampled->turns_when_seen = sampled->times.turns;
    else
        observe(sampler, sampled);
    int64_t cost = sampler->stack.count > SHALLOW_STACK ? now_ns() - start : 0;
    sampled->spared_ns = lasting_cost(&sampled->unwind_ns, cost) * UNWIND_SPACING;
    sampled->spared_until_ns = start + sampled->spared_ns;
    sampler->stack.count = 0;
}

// A thread that has had no turn since it was last seen is asleep still, or waiting for a CPU.
static bool is_running(struct sampled_thread *sampled)
{
    if (thread_times_read_schedule(&sampled->times) &&
        sampled->times.turns == sampled->turns_when_seen)
        return false;
    sampled->faulting = look_at_state(sampled);
    if (sampled->times.runnable)
        return true;
    sampled->turns_when_seen = sampled->times.turns;
    sampled->asleep_since_ns = now_ns();
    sampled->napped = true;
    return false;
}

static void on_tick(struct ptrace_sampler *sampler)
{
    int64_t start = now_ns();
    MAP_EACH (entry, &sampler->threads) {
        struct sampled_thread *sampled = entry->value.pointer;
        struct thread *thread = sampled->thread;
        if (thread->repair.under_way || thread->space->foreign ||
            start < sampled->spared_until_ns || !is_running(sampled))
            continue;
        // Done now, while the thread still runs, it costs the program nothing.
        if (((struct sampled_space *)thread->space->sampled)->stale)
            refresh_code(sampler, thread);
        thread_interrupt(thread);
    }
    // Uneven ticks cannot fall in step with the program.
    sampler->spacing_ns =
        MAX(sampler->period_ns, lasting_cost(&sampler->scan_ns, now_ns() - start) * SCAN_SPACING);
    sampler->hooks.tick_ns =
        (int64_t)((double)sampler->spacing_ns * (0.5 + erand48(sampler->random)));
}

static void on_stop(struct ptrace_sampler *sampler, enum event_kind kind,
                    struct sampled_thread *sampled)
{
    if (kind == EVENT_INTERRUPTED)
        on_interrupted(sampler, sampled);
    else if (kind == EVENT_EXITING || kind == EVENT_RELEASE)
        on_exiting(sampler, sampled);
    else if (kind == EVENT_OVERHEAD || kind == EVENT_REPAIRED ||
             (kind == EVENT_SYSCALL_EXIT && sampled->thread->interrupted))
        take_time(sampler, sampled); // it was luacpi's or the kernel's
}

static void handle(void *collector, const struct event *event)
{
    struct ptrace_sampler *sampler = collector;
    struct thread *thread = event->thread;
    if (event->kind == EVENT_TICK)
        on_tick(sampler);
    else if (event->kind == EVENT_EXEC || event->kind == EVENT_BORN)
        on_new_program(sampler, thread);
    else if (event->kind == EVENT_GONE)
        on_gone(sampler, thread);
    else if (thread->sampled && !thread->space->foreign)
        on_stop(sampler, event->kind, thread->sampled);
}

struct collector_hooks *ptrace_sampler_open(int frequency, struct recorder *recorder)
{
    struct ptrace_sampler *sampler = NEW(struct ptrace_sampler);
    int64_t period_ns = NS_PER_SECOND / frequency;
    *sampler = (struct ptrace_sampler){
        .recorder = recorder,
        .hooks = {.handle = handle, .recall = recall, .collector = sampler, .tick_ns = period_ns},
        .event = recorder_add_event(recorder, "cpu-clock", false, frequency),
        .period_ns = period_ns,
        .spacing_ns = period_ns,
        .timer_slack = prctl(PR_GET_TIMERSLACK),
        .random = {(unsigned short)now_ns()},
    };
    return &sampler->hooks;
}

void ptrace_sampler_close(struct collector_hooks *hooks)
{
    struct ptrace_sampler *sampler = hooks->collector;
    recorder_estimate_cycles(sampler->recorder, sampler->event, clock_rate_when_traced);
    prctl(PR_SET_TIMERSLACK, sampler->timer_slack);
    map_free(&sampler->threads);
    VEC_FREE(&sampler->stack);
    free(sampler);
}

// With no other collector to say how threads go on.
static void handle_alone(void *collector, const struct event *event)
{
    struct thread *thread = event->thread;
    handle(collector, event);
    if (event->kind == EVENT_EXEC)
        thread->resume = signal_stops_forget_calls || handover_is_likely(thread) ? RESUME_TO_SYSCALL
                                                                                 : RESUME_RUN;
    else if (event->kind == EVENT_RELEASE)
        thread->detach = true;
}

void ptrace_sample(const struct launch *launch, const struct sample_options *options,
                   struct recorder *recorder, struct outcome *outcome)
{
    struct collector_hooks *hooks = ptrace_sampler_open(options->frequency, recorder);
    hooks->handle = handle_alone;
    tracee_run(launch, hooks, recorder->profile, recorder->run, outcome);
    ptrace_sampler_close(hooks);
}
