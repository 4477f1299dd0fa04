// A signal is delivered only where the thread's registers are native. Anywhere else it is held
// while the thread steps on. If a handler is then entered, the saved context gets the native PC.
#include <unistd.h>

#include "arch/signal_frames.h"
#include "count/engine.h"

// Blocking one of these would make the kernel reset its handler at a fault.
#define FAULT_SIGNALS                                                                              \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS))

static bool is_fault(const siginfo_t *signal)
{
    return signal->si_code > 0 && SIGNAL_BIT(signal->si_signo) & FAULT_SIGNALS;
}

static bool settle(struct counted_thread *thread, bool faulted)
{
    return !thread->engine || !thread->engine->settle || thread->engine->settle(thread, faulted);
}

static remote_address native_pc(struct counted_thread *thread, remote_address pc)
{
    return thread->engine && thread->engine->native_pc ? thread->engine->native_pc(thread, pc) : pc;
}

// The interrupt stops the thread once the kernel has set up the handler's frame, if there is one.
static void deliver(struct counted_thread *thread)
{
    siginfo_t *signal = &thread->held;
    remote_address pc = thread_pc(thread);
    if (is_fault(signal) && (remote_address)signal->si_addr == pc) // si_call_addr too
        signal->si_addr = (void *)native_pc(thread, pc);
    thread_deliver(thread->thread, signal);
    thread_interrupt(thread->thread);
    thread->before_delivery = *thread_registers(thread->thread);
    thread->delivering = true;
}

void signals_finish_delivery(struct counted_thread *thread)
{
    if (!thread->delivering)
        return;
    thread->delivering = false;
    const struct registers *now = thread_registers(thread->thread);
    if (registers_sp(now) == registers_sp(&thread->before_delivery) &&
        registers_pc(now) == registers_pc(&thread->before_delivery))
        return;

    remote_address pc = signal_frame_pc(thread->thread), native = native_pc(thread, pc);
    walk_leave(thread, pc);
    if (native != pc)
        signal_frame_move(thread->thread, native);
    trap_state_on_delivery(thread);
    if (thread->stack)
        call_stack_enter_handler(thread->stack, thread->executed, registers_sp(now));
    walk_arrive(thread);
}

static void start_holding(struct counted_thread *thread)
{
    thread->holding = true;
    thread->mask_before_holding = thread_signal_mask(thread->thread);
    thread_set_signal_mask(thread->thread, ~FAULT_SIGNALS);
    thread->thread->resume = RESUME_STEP;
}

static void set_free(struct counted_thread *thread)
{
    remote_address pc = thread_pc(thread), native = native_pc(thread, pc);
    walk_leave(thread, pc);
    registers_set_pc(thread_change_registers(thread->thread), native);
    thread->thread->detach = true;
}

static void tell_passenger(struct counted_thread *thread, enum event_kind kind)
{
    struct collector_hooks *passenger = thread->counter->passenger;
    passenger->handle(passenger->collector,
                      &(struct event){.kind = kind, .thread = thread->thread});
}

static void take_sample(struct counted_thread *thread)
{
    remote_address pc = thread_pc(thread);
    thread->sampling = false;
    registers_set_pc(thread_change_registers(thread->thread), native_pc(thread, pc));
    tell_passenger(thread, EVENT_INTERRUPTED);
    registers_set_pc(thread_change_registers(thread->thread), pc);
}

static void continue_holding(struct counted_thread *thread, bool faulted)
{
    if (!settle(thread, faulted)) {
        thread->thread->resume = RESUME_STEP;
        return;
    }
    thread->holding = false;
    thread_set_signal_mask(thread->thread, thread->mask_before_holding);
    if (thread->engine != &step_engine)
        thread->thread->resume = RESUME_RUN;
    for (; thread->signals_owed; thread->signals_owed &= thread->signals_owed - 1)
        tgkill(thread->thread->process->pid, thread->thread->tid,
               __builtin_ctzll(thread->signals_owed) + 1);
    if (thread->held.si_signo)
        deliver(thread);
    else if (thread->sampling)
        take_sample(thread);
    else
        set_free(thread);
}

void signals_sample(struct counted_thread *thread)
{
    if (thread->holding || thread->engine != &inline_engine)
        return;
    if (thread->engine->is_waiting(thread))
        return tell_passenger(thread, EVENT_OVERHEAD);
    thread->held.si_signo = 0;
    thread->sampling = true;
    if (settle(thread, false))
        take_sample(thread);
    else
        start_holding(thread);
}

void signals_release(struct counted_thread *thread)
{
    if (thread->holding)
        return;
    pacing_end_respite(thread);
    thread->held.si_signo = 0;
    if (settle(thread, false))
        set_free(thread);
    else
        start_holding(thread);
}

// A blocked SIGTRAP gets through only when a trap unblocks it. If the program's own was pending,
// that is the one which shows.
static bool handle_own_trap(struct counted_thread *thread, const siginfo_t *signal)
{
    bool was_blocked = thread->trap_blocked && !thread->holding;
    enum trap trap = trap_of_signal(signal);
    bool masks_pending = signal->si_signo == SIGTRAP && trap == TRAP_NONE && was_blocked;
    if (masks_pending)
        trap = thread->thread->resume == RESUME_STEP ? TRAP_BY_STEP : TRAP_BY_BREAKPOINT;
    if (trap == TRAP_NONE || !thread->engine)
        return false;

    // The engine may see a call that changes the action, which has yet to be made.
    struct trap_action before = trap_state_action(thread);
    if (!thread->engine->on_trap(thread, trap))
        return false;
    thread->thread->signal = 0;
    trap_state_repair(thread, before, was_blocked);
    if (masks_pending) // it is blocked again, so the kernel queues it again
        thread_deliver(thread->thread, signal);
    return true;
}

// Only SIGSTOP and the fault signals can come while another is held.
static void on_second_signal(struct counted_thread *thread, const siginfo_t *signal)
{
    if (is_fault(signal)) { // it will happen again, after the held one
        thread->thread->signal = 0;
        continue_holding(thread, true);
    } else if (signal->si_signo != SIGSTOP) {
        thread->thread->signal = 0;
        thread->signals_owed |= SIGNAL_BIT(signal->si_signo);
    }
}

void signals_on_signal(struct counted_thread *thread, const siginfo_t *signal)
{
    // A thread that is being stepped reports that it has entered a handler.
    if (signal->si_signo == SIGTRAP && signal->si_code == SIGTRAP) {
        thread->thread->signal = 0;
    } else if (handle_own_trap(thread, signal)) {
        if (thread->holding)
            continue_holding(thread, false);
    } else if (thread->holding) {
        on_second_signal(thread, signal);
    } else if (signal->si_signo != SIGSTOP && !pacing_postpones(thread, signal)) {
        thread->held = *signal;
        thread->thread->signal = 0;
        if (settle(thread, is_fault(signal)))
            deliver(thread);
        else
            start_holding(thread);
    }
}
