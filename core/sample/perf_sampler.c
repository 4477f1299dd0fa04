// Samples through perf_event. The program is neither traced nor stopped: the kernel copies its
// registers and the top of its stack into rings, which are unwound here while it runs on.
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "sample/clock_rate.h"
#include "sample/perf_rings.h"
#include "sample/perf_tasks.h"
#include "sample/samplers.h"
#include "tracee/tracee.h"

enum {
    // How long records wait in a ring: briefly while stacks are being completed from the process.
    USUAL_WAIT_MS = 10,
    BRIEF_WAIT_MS = 1,
    PASSENGER_WAIT_NS = 3 * NS_PER_MS,
    HASTE_NS = 100 * NS_PER_MS,
};

struct event_tally {
    row_id row;
    int64_t kept, exact, lost, passed_over;
};

struct perf_sampler {
    struct recorder *recorder;
    VEC(struct named_event) events;
    VEC(struct event_tally) tallies; // one for each event
    struct perf_rings rings;
    struct perf_tasks tasks;
    call_stack stack;
    int64_t caught_up_ns, haste_until_ns;
    bool throttled;
    struct collector_hooks hooks; // as a passenger
};

static bool is_clock(const struct perf_event_attr *event)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config <= PERF_COUNT_SW_TASK_CLOCK;
}

static struct named_event further_event(const char *name, int frequency)
{
    struct named_event event = {name, event_encode(name)};
    if (!event.attributes.sample_period) { // the name can give one
        event.attributes.freq = 1;
        event.attributes.sample_freq = frequency;
    }
    return event;
}

void perf_check_events(const struct sample_options *options)
{
    for (size_t index = 0; index < options->event_count; index++) {
        struct named_event event = further_event(options->events[index], options->frequency);
        perf_ask_for_samples(&event.attributes, sizeof(uint64_t));
        int error = perf_event_refusal(&event.attributes);
        if (error)
            fail("this machine cannot sample the event '%s' (%s); `luacpi list events` shows "
                 "those that it has",
                 event.name, error == ENOENT ? "it has no such counter" : strerror(error));
    }
}

static bool unwind_copy(struct perf_sampler *sampler, struct unwinder *unwinder,
                        const struct sample_record *sample)
{
    struct stack_memory copy = {.bytes = sample->stack,
                                .start = unwinder->registers.values[DWARF_SP]};
    if (sample->stack_room)
        memcpy(&copy.size, sample->stack + sample->stack_room, sizeof copy.size);
    enum unwound result = unwind_rest(unwinder, &copy);
    if (result != UNWOUND_TO_EDGE)
        return result == UNWOUND_ALL;
    sampler->haste_until_ns = now_ns() + HASTE_NS;
    struct perf_thread *thread =
        perf_tasks_find(&sampler->tasks, (pid_t)sample->pid, (pid_t)sample->tid);
    return live_stack_complete(unwinder,
                               (struct completion){.tid = thread->tid,
                                                   .known = &thread->deep_stack,
                                                   .sampled_ns = sampler->caught_up_ns,
                                                   .hurried = perf_rings_crowded(&sampler->rings)});
}

// Leaves the stack empty if the sample is in no known code. Returns whether the stack is complete.
static bool find_stack(struct perf_sampler *sampler, const struct code_map *code,
                       const struct sample_record *sample)
{
    struct sites *sites = &sampler->recorder->sites;
    struct unwinder unwinder = {.sites = sites, .code = code, .stack = &sampler->stack};
    bool native = sample->abi == PERF_SAMPLE_REGS_ABI_64;
    struct frame_registers registers = native ? frame_registers_of_perf(sample->registers)
                                              : (struct frame_registers){.pc = sample->ip};
    if (!unwind_start(&unwinder, &registers) || !native)
        return false;
    bool complete = unwind_copy(sampler, &unwinder, sample);
    // A precise event names an instruction before the one that the registers belong to.
    struct place exact = code_map_find(code, sample->ip);
    if (sample->ip != registers.pc && exact.module)
        sampler->stack.items[0].site = sites_get(sites, exact);
    return complete;
}

// A timer that expires while the kernel returns from a fault, with interrupts off, is taken on the
// faulting instruction and looks like user time.
static bool is_fault_time(const struct perf_event_attr *event, const struct code_map *code,
                          const struct sample_record *sample)
{
    if (!is_clock(event) || sample->abi != PERF_SAMPLE_REGS_ABI_64)
        return false;
    struct frame_registers registers = frame_registers_of_perf(sample->registers);
    if (stopped_in_fault(&registers, NULL) == FAULT_NO)
        return false;
    struct place place = code_map_find(code, registers.pc);
    return place.module &&
           stopped_in_fault(&registers, module_bytes_at(place, FAULT_CODE_SIZE)) == FAULT_YES;
}

static void on_sample(struct perf_sampler *sampler, const struct sample_record *sample)
{
    struct recorder *recorder = sampler->recorder;
    size_t index = perf_rings_event_index(&sampler->rings, sample->id);
    struct event_tally *tally = &sampler->tallies.items[index];
    struct perf_thread *thread =
        perf_tasks_find(&sampler->tasks, (pid_t)sample->pid, (pid_t)sample->tid);
    struct perf_process *process = thread->process;
    if (process->losses_seen != sampler->tasks.losses) { // mappings may be among them
        process->losses_seen = sampler->tasks.losses;
        code_map_refresh(&process->code, recorder->modules, thread->tid);
    }
    if (is_fault_time(&sampler->events.items[index].attributes, &process->code, sample)) {
        tally->passed_over++;
        return;
    }
    bool complete = find_stack(sampler, &process->code, sample);
    if (!sampler->stack.count) { // the kernel reports no mremap
        code_map_refresh(&process->code, recorder->modules, thread->tid);
        complete = find_stack(sampler, &process->code, sample);
    }
    if (!sampler->stack.count) {
        tally->lost++;
        return;
    }
    complete =
        recorder_narrow(recorder, thread->tid, (int64_t)sample->time, &sampler->stack, complete);
    row_id row = recorder_add_sample(recorder, tally->row, thread->row, &sampler->stack, complete);
    PROFILE_ROW(recorder->profile, samples, row)->weight += (int64_t)sample->period;
    tally->kept++;
    tally->exact += !!(sample->header.misc & PERF_RECORD_MISC_EXACT_IP);
}

static void on_lost(struct perf_sampler *sampler, const struct lost_record *lost)
{
    size_t index = perf_rings_event_index(&sampler->rings, lost->id);
    sampler->tallies.items[index].lost += (int64_t)lost->count;
    sampler->tasks.losses++;
}

static void drain(struct perf_sampler *sampler)
{
    perf_rings_catch_up(&sampler->rings);
    sampler->caught_up_ns = now_ns();
    for (const struct perf_event_header *record; (record = perf_rings_next(&sampler->rings));) {
        if (record->type == PERF_RECORD_SAMPLE)
            on_sample(sampler, (const void *)record);
        else if (record->type == PERF_RECORD_LOST)
            on_lost(sampler, (const void *)record);
        else if (record->type == PERF_RECORD_THROTTLE)
            sampler->throttled = true;
        else
            perf_tasks_update(&sampler->tasks, record);
    }
}

// Only the program itself is waited for: a daemon that it leaves behind is not.
static void drain_until_end(struct perf_sampler *sampler, const struct child *child)
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    int signals = signalfd(-1, &child_signal, SFD_NONBLOCK | SFD_CLOEXEC);
    VEC(struct pollfd) waits = {0};
    VEC_PUSH(&waits, (struct pollfd){.fd = signals, .events = POLLIN});
    VEC_EACH (ring, &sampler->rings.rings)
        VEC_PUSH(&waits, (struct pollfd){.fd = ring->descriptor, .events = POLLIN});

    while (!launch_has_ended(child)) {
        poll(waits.items, waits.count,
             now_ns() < sampler->haste_until_ns ? BRIEF_WAIT_MS : USUAL_WAIT_MS);
        struct signalfd_siginfo taken;
        while (waits.items[0].revents && read(signals, &taken, sizeof taken) > 0) {
        }
        VEC_EACH (wait, &waits)
            if (wait->revents & POLLHUP)
                wait->fd = -1;
        drain(sampler);
    }
    VEC_FREE(&waits);
    close(signals);
}

// Makes the samples that were kept stand also for those that were lost, and for the time in which
// the event had to leave its counter to another.
static void fill_gaps(struct perf_sampler *sampler, size_t index, uint64_t program_ns)
{
    const struct event_tally *tally = &sampler->tallies.items[index];
    struct event_row *event = PROFILE_ROW(sampler->recorder->profile, events, tally->row);
    event->lost = tally->lost;
    // Some PMUs accept a request for precision and ignore it, so the samples have to say.
    event->precise |= tally->exact > tally->kept / 2;
    if (!tally->kept)
        return;
    double factor = 1 + (double)tally->lost / (double)(tally->kept + tally->passed_over);
    uint64_t running_ns = perf_rings_total(&sampler->rings, index).running_ns;
    if (running_ns && running_ns < program_ns)
        factor *= (double)program_ns / (double)running_ns;
    recorder_scale(sampler->recorder, tally->row, factor);
}

static void read_totals(struct perf_sampler *sampler)
{
    uint64_t program_ns = perf_rings_total(&sampler->rings, 0).running_ns;
    for (size_t index = 0; index < sampler->events.count; index++)
        fill_gaps(sampler, index, program_ns);
    if (sampler->throttled)
        profile_add_note(sampler->recorder->profile, "throttled",
                         "the kernel paused sampling to keep to kernel.perf_event_max_sample_rate, "
                         "so some cycles or events are missing; use a lower --frequency");
    struct event_total instructions = perf_rings_total(&sampler->rings, sampler->events.count);
    if (instructions.count && instructions.running_ns >= program_ns - program_ns / 1000)
        PROFILE_ROW(sampler->recorder->profile, runs, sampler->recorder->run)
            ->hardware_instructions = (int64_t)instructions.count;
}

// The time that a sample takes is part of the next period, so luacpi samples itself meanwhile.
static void estimate_cycles(struct perf_sampler *sampler)
{
    struct perf_event_attr clock = sampler->events.items[0].attributes;
    int descriptor = perf_event_open(&clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    recorder_estimate_cycles(sampler->recorder, sampler->tallies.items[0].row, clock_rate_measure);
    close(descriptor);
}

static void list_events(struct perf_sampler *sampler, const struct sample_options *options)
{
    VEC_PUSH(&sampler->events, perf_cycles_event(options->frequency));
    for (size_t index = 0; index < options->event_count; index++)
        VEC_PUSH(&sampler->events, further_event(options->events[index], options->frequency));
    VEC_EACH (event, &sampler->events) {
        const struct perf_event_attr *attributes = &event->attributes;
        // Software events other than the clocks are raised by the instruction itself.
        bool precise = attributes->type == PERF_TYPE_SOFTWARE && !is_clock(attributes);
        row_id row =
            recorder_add_event(sampler->recorder, event->name, precise, options->frequency);
        VEC_PUSH(&sampler->tallies, (struct event_tally){.row = row});
    }
}

static void open_rings(void *collector, struct child *child)
{
    struct perf_sampler *sampler = collector;
    int error =
        perf_rings_open(&sampler->rings, sampler->events.items, sampler->events.count, child->pid);
    if (error) {
        launch_abandon(child);
        fail("cannot sample: %s; or use --sampler ptrace", perf_refusal_advice(error));
    }
    perf_tasks_find(&sampler->tasks, child->pid, child->pid);
}

static void handle(void *collector, const struct event *event)
{
    struct perf_sampler *sampler = collector;
    if (event->kind == EVENT_TICK)
        drain(sampler);
}

struct collector_hooks *perf_sampler_open(const struct sample_options *options,
                                          struct recorder *recorder)
{
    struct perf_sampler *sampler = NEW(struct perf_sampler);
    *sampler = (struct perf_sampler){.recorder = recorder,
                                     .tasks.recorder = recorder,
                                     .hooks = {.handle = handle,
                                               .launched = open_rings,
                                               .collector = sampler,
                                               .tick_ns = PASSENGER_WAIT_NS}};
    list_events(sampler, options);
    return &sampler->hooks;
}

void perf_sampler_close(struct collector_hooks *hooks)
{
    struct perf_sampler *sampler = hooks->collector;
    drain(sampler);
    read_totals(sampler);
    perf_rings_close(&sampler->rings);

    if (is_clock(&sampler->events.items[0].attributes))
        estimate_cycles(sampler);
    perf_tasks_free(&sampler->tasks);
    VEC_FREE(&sampler->events);
    VEC_FREE(&sampler->tallies);
    VEC_FREE(&sampler->stack);
    free(sampler);
}

void perf_sample(const struct launch *launch, const struct sample_options *options,
                 struct recorder *recorder, struct outcome *outcome)
{
    struct collector_hooks *hooks = perf_sampler_open(options, recorder);
    struct child child = launch_start(launch);
    open_rings(hooks->collector, &child);
    launch_release(&child);
    drain_until_end(hooks->collector, &child);
    launch_finish(&child, outcome);
    perf_sampler_close(hooks);
}
