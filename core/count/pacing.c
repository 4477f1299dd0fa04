// Delivering a signal takes several stops, so a fast timer could leave the program no time to run.
// When it does, its signal is blocked for a while, as if the thread had been descheduled. The
// program cannot tell, since the respite ends before any system call or handler.
#include <sys/syscall.h>

#include "base/clock.h"
#include "count/engine.h"

enum { CROWDED_SIGNALS = 4, RESPITE_FACTOR = 4, LONGEST_RESPITE_NS = 20 * NS_PER_MS };

static bool is_from_timer(const siginfo_t *signal)
{
    int number = signal->si_signo;
    return signal->si_code == SI_TIMER ||
           (signal->si_code == SI_KERNEL &&
            (number == SIGALRM || number == SIGVTALRM || number == SIGPROF));
}

static void watch_every_syscall(struct counted_thread *thread, bool every)
{
    const struct engine *engine = thread->counter->engine;
    if (engine->watch_every_syscall)
        engine->watch_every_syscall(thread, every);
}

static void start_respite(struct counted_thread *thread, int number, int64_t length_ns)
{
    thread->pacing.blocked = SIGNAL_BIT(number);
    thread->pacing.until_ns = now_ns() + length_ns;
    thread_set_signal_mask(thread->thread, thread_signal_mask(thread->thread) | SIGNAL_BIT(number));
    watch_every_syscall(thread, true);
    VEC_PUSH(&thread->counter->resting, thread);
}

// The slow engines see every call, so they know that a handler's return was the last.
static bool may_have_woken(struct counted_thread *thread)
{
    bool just_returned =
        thread->engine != &inline_engine && thread->syscall.number == SYS_rt_sigreturn;
    return !just_returned && instruction_is_syscall_near(thread->thread);
}

bool pacing_postpones(struct counted_thread *thread, const siginfo_t *signal)
{
    struct pacing *pacing = &thread->pacing;
    pacing_end_respite(thread);
    if (!is_from_timer(signal))
        return false;
    int64_t now = now_ns(), handling = pacing->returned_ns - pacing->arrived_ns;
    pacing->crowded = now - pacing->returned_ns < handling ? pacing->crowded + 1 : 0;
    pacing->arrived_ns = now;

    if (pacing->crowded < CROWDED_SIGNALS || may_have_woken(thread))
        return false;
    int64_t length = handling * CROWDED_SIGNALS * RESPITE_FACTOR;
    start_respite(thread, signal->si_signo,
                  length < LONGEST_RESPITE_NS ? length : LONGEST_RESPITE_NS);
    return true;
}

void pacing_on_handler_return(struct counted_thread *thread)
{
    thread->pacing.returned_ns = now_ns();
}

void pacing_end_respite(struct counted_thread *thread)
{
    struct counter *counter = thread->counter;
    if (!thread->pacing.blocked)
        return;
    if (thread->holding)
        thread->mask_before_holding &= ~thread->pacing.blocked;
    else
        thread_set_signal_mask(thread->thread,
                               thread_signal_mask(thread->thread) & ~thread->pacing.blocked);
    thread->pacing.blocked = 0;
    watch_every_syscall(thread, false);
    VEC_REMOVE(&counter->resting, thread);
}

void pacing_on_stop(struct counted_thread *thread)
{
    if (thread->pacing.blocked && now_ns() >= thread->pacing.until_ns)
        pacing_end_respite(thread);
}

// The other engines stop often enough by themselves.
void pacing_on_tick(struct counter *counter)
{
    VEC_EACH (thread, &counter->resting)
        if (((*thread)->engine == &inline_engine || (*thread)->thread->runs_long) &&
            now_ns() >= (*thread)->pacing.until_ns)
            thread_interrupt((*thread)->thread);
}
