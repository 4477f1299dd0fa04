// What the parts of the counted run share.
//
// A thread is always in the hands of one engine, or between engines while it is stopped. An engine
// that cannot deal with a span passes the thread to `step` for that span.
#pragma once

#include "count/call_stack.h"
#include "count/code.h"
#include "count/count.h"
#include "sim/sim.h"

enum { SYSCALL_LIMIT = 1024 };

struct counter {
    const struct engine *engine;
    void *engine_state;
    struct count_status *status;
    bool trial;
    const struct syscall_watcher *watcher;
    struct collector_hooks *passenger;
    struct profile *profile;
    struct modules *modules;
    struct tally tally;
    struct totals totals;
    struct passes *passes; // NULL without regions and watched calls
    VEC(struct counted_thread *) threads;
    struct sim *sim; // NULL without the cache collector
    uint32_t spaces; // that it has seen
    bool wants_totals, may_change_engine, engine_settled;
    uint8_t syscall_interest[SYSCALL_LIMIT]; // nonzero where an engine must report the call
    VEC(struct counted_thread *) resting;    // from a timer
    struct collector_hooks hooks;
};

typedef VEC(remote_address) address_list;

// Where a roaming thread could enter a region.
struct entrances {
    address_list addresses;
    bool known, guarded;
};

struct counted_space {
    struct code code;
    struct entrances entrances;
    void *engine_state;
    bool stepped; // the run's engine is of no use in it
    // For the simulator.
    uint32_t number;
    struct passages passages;
    struct map singles; // the passages of `step`
};

// SIGTRAP's action, in the kernel's layout.
struct trap_action {
    uint64_t handler, flags, restorer, mask;
};

struct pacing {
    int64_t arrived_ns, returned_ns; // the last timer signal, and the last handler
    int crowded;                     // timer signals in a row that left little time between them
    uint64_t blocked;                // during a respite
    int64_t until_ns;
};

struct counted_thread {
    struct thread *thread;
    struct counter *counter;
    struct counted_space *space;
    const struct engine *engine; // or NULL
    void *engine_state;          // of `counter->engine`

    struct thread_tally tally;
    struct call_stack *stack; // NULL without totals, and while it is outside
    struct thread_passes *passes;
    bool outside; // its current span is in no region, so it is not counted
    // Since its last exec, to the end of the current span. Under `inline` it falls behind.
    int64_t executed, branches;
    int64_t executed_before_exec, executed_shown;

    // Under `step` and `breakpoint`: the span that it is in, or NULL where there is no code.
    struct span *span;
    remote_address span_start, stepped_from;
    struct monitor monitor;

    // NULL without the cache collector.
    struct sim_thread *sim;
    struct step_in_progress *step;

    struct syscall syscall; // the last that it reported

    // Signals.
    bool trap_blocked;
    bool holding, delivering, sampling;
    siginfo_t held; // the one in hand; none while it is held only to be sampled or set free
    uint64_t mask_before_holding, signals_owed;
    struct registers before_delivery;
    struct pacing pacing;
};

struct engine {
    const char *name;

    // Makes a new address space ready. Returns what the machine refused, or NULL. A forked space
    // has a `parent`, whose memory it starts as a copy of.
    const char *(*open_space)(struct counted_thread *thread, struct counted_space *parent);
    // Undoes changes to the program's memory.
    void (*release_space)(struct counted_thread *thread);
    void (*close_space)(struct counter *counter, struct counted_space *space);
    // The region is about to be unmapped, or to have its protection changed.
    void (*forget_region)(struct counted_thread *thread, struct region *region);

    // Takes a thread that has arrived at this span, in the program's own code. May decline.
    bool (*enter)(struct counted_thread *thread, struct region *region, struct span *span);
    // Deals with a SIGTRAP. Returns false if it is the program's own.
    bool (*on_trap)(struct counted_thread *thread, enum trap trap);
    // Whether the registers are as they would be natively, but for the PC. After a fault it makes
    // them so.
    bool (*settle)(struct counted_thread *thread, bool faulted);
    // Whether the thread is doing work of the tracer's, or waiting for it.
    bool (*is_waiting)(struct counted_thread *thread);
    // The native address for the PC of a settled thread.
    remote_address (*native_pc)(struct counted_thread *thread, remote_address pc);
    // Gives up a thread that got as far as `pc`, and puts its counts right.
    void (*leave)(struct counted_thread *thread, remote_address pc);

    // For an engine that otherwise reports only the calls of `syscall_interest`.
    void (*watch_every_syscall)(struct counted_thread *thread, bool every);

    // As in `collector_hooks`, for an engine that does not trace every call.
    void (*recall)(struct counted_thread *thread, struct syscall *call, int64_t *began_ns);

    // For an engine that lets the counts fall behind. This follows a running thread as far as it
    // has got.
    void (*catch_up)(struct counted_thread *thread);
    // From now on a thread that returns to this address stops there, for passes_on_stop.
    void (*stop_returns_to)(struct counted_thread *thread, remote_address address);

    // Lets so many arrivals at a watched point go by without a stop.
    void (*set_countdown)(struct counted_thread *thread, uint32_t countdown, uint64_t calls);

    // A new thread starts as a copy of its creator's registers, which may be the engine's.
    void (*adopt)(struct counted_thread *thread, struct counted_thread *creator);
    // The thread is gone. Its counts are due.
    void (*close_thread)(struct counted_thread *thread);

    bool (*poll)(struct counter *counter);
    void (*before_sleep)(struct counter *counter);
};

extern const struct engine inline_engine, breakpoint_engine, step_engine;

// walk.c: a thread's progress from span to span.

// Control has arrived at the thread's PC: counts that, and finds an engine to go on.
void walk_arrive(struct counted_thread *thread);
// The same, with `step` taking the thread through the first span.
void walk_arrive_stepping(struct counted_thread *thread);
// The thread has completed `thread->span`, and its PC is where that led.
void walk_finish_span(struct counted_thread *thread);
// Counts arrivals at a span, unless the thread is outside.
void walk_count_span(struct counted_thread *thread, struct span *span, int64_t times);
// Control was taken away after `done` instructions of a span.
void walk_abandon_span(struct counted_thread *thread, struct span *span, uint32_t done);
// Takes the thread from its engine, where it got as far as `pc`.
void walk_leave(struct counted_thread *thread, remote_address pc);
// `leave`, for the engines that keep `thread->span`.
void walk_leave_span(struct counted_thread *thread, remote_address pc);

// roaming.c: outside the regions, the breakpoint engine lets threads run natively.

// Offers it a thread that has arrived at this span. If it declines, the span is clear of its
// guards.
bool roaming_takes(struct counted_thread *thread, struct span *span, bool stepping);
// Stops the other threads that roam. Each then arrives anew where it is.
void roaming_recall(struct counted_thread *thread);
void roaming_on_interrupt(struct counted_thread *thread);
void roaming_on_new_code(struct counted_thread *thread);
void roaming_after_syscall(struct counted_thread *thread);

// syscalls.c: the system calls that matter to counting.

void syscalls_choose(struct counter *counter);
// Whether the call must run in the program's own code, with a stop after it.
bool syscall_must_be_stepped(struct counted_thread *thread, const struct syscall *call);
void syscall_before(struct counted_thread *thread, const struct syscall *call);
void syscall_after(struct counted_thread *thread);

// signals.c: signals reach the program as they would natively.

void signals_on_signal(struct counted_thread *thread, const siginfo_t *signal);
// To be called at each stop. Notices that a handler has been entered.
void signals_finish_delivery(struct counted_thread *thread);
// Has the passenger sample the thread as soon as its registers are native.
void signals_sample(struct counted_thread *thread);
// Sets the thread free as soon as its registers are native.
void signals_release(struct counted_thread *thread);

// pacing.c: the program makes progress between the signals of a fast timer.

// Whether the signal has just been blocked, so that delivering it only queues it again.
bool pacing_postpones(struct counted_thread *thread, const siginfo_t *signal);
void pacing_on_handler_return(struct counted_thread *thread);
void pacing_on_stop(struct counted_thread *thread);
void pacing_on_tick(struct counter *counter);
void pacing_end_respite(struct counted_thread *thread);

// trap_state.c: the kernel resets a blocked or ignored SIGTRAP at each of our traps.

void trap_state_start(struct counted_thread *thread, struct counted_thread *creator);
void trap_state_read_mask(struct counted_thread *thread);
void trap_state_before_syscall(struct counted_thread *thread, const struct syscall *call);
void trap_state_on_delivery(struct counted_thread *thread);
struct trap_action trap_state_action(const struct counted_thread *thread);
// After one of our traps: puts back the state that SIGTRAP had.
void trap_state_repair(struct counted_thread *thread, struct trap_action action, bool was_blocked);

static inline remote_address thread_pc(struct counted_thread *thread)
{
    return registers_pc(thread_registers(thread->thread));
}
