// The counted run: follows the program's threads, and hands each event to the part that wants it.
#include "base/clock.h"
#include "count/passes.h"
#include "count/simulate.h"

enum { AWAKE_NS = 1000 * NS_PER_US };

// Fastest first.
static const struct engine *const engines[] = {
    [ENGINE_INLINE] = &inline_engine,
    [ENGINE_BREAKPOINT] = &breakpoint_engine,
    [ENGINE_STEP] = &step_engine,
};

static void close_engine_space(struct counter *counter, struct counted_space *space)
{
    if (counter->engine->close_space && space->engine_state)
        counter->engine->close_space(counter, space);
    space->engine_state = NULL;
}

static const char *open_engine_space(struct counted_thread *thread, struct counted_space *parent)
{
    const struct engine *engine = thread->counter->engine;
    const char *refused = engine->open_space ? engine->open_space(thread, parent) : NULL;
    if (refused)
        close_engine_space(thread->counter, thread->space);
    return refused;
}

// The first process settles the engine. Where a later one refuses it, that one is stepped through.
static void open_first_space(struct counted_thread *thread)
{
    struct counter *counter = thread->counter;
    struct count_status *status = counter->status;
    for (const char *refused; (refused = open_engine_space(thread, NULL));) {
        if (thread->thread->vanished)
            return;
        if (!counter->may_change_engine)
            fail("the %s engine cannot work here: this machine refuses %s. Try --engine auto.",
                 counter->engine->name, refused);
        status->refusal = status->refusal ? status->refusal : refused;
        counter->engine = counter->engine == &inline_engine ? &breakpoint_engine : &step_engine;
    }
    if (counter->trial)
        kill(thread->thread->tid, SIGKILL);
    else if (status->refusal)
        note("counting with the %s engine, thousands of times slower than native, because this "
             "machine refuses %s%s; --region NAME counts only what you need, and `luacpi doctor` "
             "says more",
             counter->engine->name, status->refusal,
             counter->engine == &step_engine ? " and writing to the program's code" : "");
    if (counter->engine != &inline_engine)
        status->slow_engine = counter->engine->name;
}

static void open_space(struct counted_thread *thread, struct counted_thread *creator)
{
    struct counter *counter = thread->counter;
    thread->space = thread->thread->space->data = NEW(struct counted_space);
    thread->space->code =
        (struct code){.spans = &counter->tally.spans, .modules = counter->modules};
    if (!counter->engine_settled)
        open_first_space(thread);
    else if (open_engine_space(thread, creator && !creator->space->stepped ? creator->space : NULL))
        thread->space->stepped = true;
    thread->space->stepped |= thread->thread->vanished;
    counter->engine_settled = true;
}

static void start_thread(struct counter *counter, struct thread *traced,
                         struct counted_thread *creator)
{
    struct counted_thread *thread = traced->data ? traced->data : NEW(struct counted_thread);
    *thread =
        (struct counted_thread){.thread = traced,
                                .counter = counter,
                                .space = traced->space->data,
                                .tally = thread->tally,
                                .executed_before_exec = thread_tally_executed(&thread->tally)};
    traced->data = thread;
    if (creator && creator->engine && creator->engine->adopt)
        creator->engine->adopt(thread, creator);
    VEC_PUSH(&counter->threads, thread);
    if (counter->wants_totals) {
        bool forked = creator && creator->thread->process != traced->process;
        thread->stack = call_stack_new(&counter->totals, forked ? creator->stack : NULL);
    }
    if (counter->passes)
        passes_start_thread(thread);
    trap_state_start(thread, creator);
    if (!thread->space)
        open_space(thread, creator);
    simulate_start_thread(thread);
    if (!traced->vanished)
        walk_arrive(thread);
}

static void finish_thread(struct counter *counter, struct thread *traced)
{
    struct counted_thread *thread = traced->data;
    PROFILE_ROW(counter->profile, threads, traced->row)->executed =
        thread_tally_executed(&thread->tally);
    tally_add_thread(&counter->tally, &thread->tally, traced->row);
    free(thread);
    traced->data = NULL;
}

static const char *obstacle_to_counting(const struct thread *traced)
{
    if (traced->space->foreign)
        return "is not a 64-bit " ARCH_NAME " program";
    if (traced->space->maps < 0 && !traced->vanished)
        return "is unreadable, or runs as another user while luacpi lacks CAP_SYS_PTRACE";
    return NULL;
}

// What it executed before an exec is all that is known of this thread.
static void skip_program(struct counter *counter, struct thread *traced)
{
    char *text =
        format_text("%s %s, so it ran uncounted", process_name(traced->process, counter->profile),
                    obstacle_to_counting(traced));
    profile_add_note(counter->profile, "not counted", text);
    free(text);
    if (traced->data)
        finish_thread(counter, traced);
    traced->resume = RESUME_RUN;
    traced->detach = true;
}

static void on_gone(struct counter *counter, struct counted_thread *thread)
{
    struct thread *traced = thread->thread;
    if (thread->space) {
        pacing_end_respite(thread);
        if (counter->engine->close_thread)
            counter->engine->close_thread(thread);
        if (thread->passes)
            passes_finish_thread(thread);
        VEC_REMOVE(&counter->threads, thread);
        simulate_finish_thread(thread);
        if (thread->stack)
            call_stack_finish(thread->stack,
                              thread_tally_executed(&thread->tally) - thread->executed_before_exec);
        if (traced->space->users == 1) {
            close_engine_space(counter, thread->space);
            simulate_close_space(thread->space);
            code_free(&thread->space->code);
            VEC_FREE(&thread->space->entrances.addresses);
            free(thread->space);
        }
        thread->space = NULL;
    }
    if (!traced->in_exec)
        finish_thread(counter, traced);
}

static void on_release(struct counted_thread *thread)
{
    const struct engine *engine = thread->counter->engine;
    if (!thread->space->stepped && engine->release_space)
        engine->release_space(thread);
    signals_release(thread);
}

static void handle_thread_event(struct counted_thread *thread, const struct event *event)
{
    bool interrupted_to_deliver = thread->delivering;
    signals_finish_delivery(thread);
    pacing_on_stop(thread);
    switch (event->kind) {
    case EVENT_SIGNAL:
        return signals_on_signal(thread, &event->signal);
    case EVENT_SYSCALL_ENTRY: {
        struct syscall call = syscall_in_progress(thread_registers(thread->thread));
        return syscall_before(thread, &call);
    }
    case EVENT_SYSCALL_EXIT:
        return syscall_after(thread);
    case EVENT_INTERRUPTED:
        if (thread->counter->passenger && !interrupted_to_deliver)
            signals_sample(thread);
        return roaming_on_interrupt(thread);
    case EVENT_EXITING:
        return walk_leave(thread, thread_pc(thread));
    case EVENT_RELEASE:
        return on_release(thread);
    default:
        return;
    }
}

static void handle_event(struct counter *counter, const struct event *event)
{
    bool starts = event->kind == EVENT_EXEC || event->kind == EVENT_BORN;
    struct thread *traced = event->thread;
    struct counted_thread *thread = traced->data;
    if (thread && counter->status->slow_engine) {
        counter->status->executed += thread->executed - thread->executed_shown;
        thread->executed_shown = thread->executed;
    }
    if (starts && obstacle_to_counting(traced))
        skip_program(counter, traced);
    else if (starts)
        start_thread(counter, traced, event->creator ? event->creator->data : NULL);
    else if (thread && event->kind == EVENT_GONE)
        on_gone(counter, thread);
    else if (thread && thread->space)
        handle_thread_event(thread, event);

    if (event->kind == EVENT_GONE && !traced->in_exec && traced->process->threads == 1)
        free(traced->process->data);
}

// The passenger's own interrupts reach it by way of signals_sample.
static void handle(void *collector, const struct event *event)
{
    struct counter *counter = collector;
    struct collector_hooks *passenger =
        counter->engine == &inline_engine || event->kind == EVENT_GONE ? counter->passenger : NULL;
    if (passenger && event->kind != EVENT_INTERRUPTED)
        passenger->handle(passenger->collector, event);
    if (event->kind == EVENT_TICK)
        pacing_on_tick(counter);
    else
        handle_event(counter, event);
    counter->hooks.tick_ns = counter->resting.count ? NS_PER_MS
                             : passenger            ? passenger->tick_ns
                                                    : 0;
}

static void recall(struct thread *traced, struct syscall *call, int64_t *began_ns)
{
    struct counted_thread *thread = traced->data;
    if (thread && thread->space && thread->engine && thread->engine->recall)
        thread->engine->recall(thread, call, began_ns);
}

static bool poll(void *collector)
{
    struct counter *counter = collector;
    return counter->engine->poll && counter->engine->poll(counter);
}

static void before_sleep(void *collector)
{
    struct counter *counter = collector;
    if (counter->engine->before_sleep)
        counter->engine->before_sleep(counter);
}

void count_program(const struct launch *launch, const struct count_options *options,
                   struct modules *modules, struct profile *profile, row_id run,
                   struct outcome *outcome)
{
    bool automatic = options->engine == ENGINE_AUTO;
    struct counter counter = {.engine = engines[automatic ? ENGINE_INLINE : options->engine],
                              .may_change_engine = automatic || options->trial,
                              .trial = options->trial,
                              .status = options->status,
                              .wants_totals = options->totals,
                              .watcher = options->watcher,
                              .passenger = options->passenger,
                              .sim = options->geometry ? sim_new(options->geometry, profile) : NULL,
                              .profile = profile,
                              .modules = modules,
                              .totals = {.tally = &counter.tally}};
    counter.hooks = (struct collector_hooks){.handle = handle,
                                             .collector = &counter,
                                             .recall = recall,
                                             .awake_ns = AWAKE_NS,
                                             .poll = poll,
                                             .before_sleep = before_sleep};
    if (options->regions || options->calls)
        counter.passes = passes_new(&counter, options->regions, options->calls);
    syscalls_choose(&counter);
    tracee_run(launch, &counter.hooks, profile, run, outcome);

    PROFILE_ROW(profile, runs, run)->engine = profile_add_text(profile, counter.engine->name);
    tally_save(&counter.tally, profile);
    totals_save(&counter.totals, profile);
    passes_free(counter.passes);
    if (counter.sim)
        sim_finish(counter.sim);
    totals_free(&counter.totals);
    tally_free(&counter.tally);
    free(counter.engine_state);
    VEC_FREE(&counter.resting);
    VEC_FREE(&counter.threads);
}
