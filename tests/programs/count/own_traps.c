// The program's use of SIGTRAP is undisturbed: handled, blocked, pending or ignored.
#include "hazard.h"
#include "machine.h"

static volatile int handled;

HANDLER(on_trap)
{
    if (details->si_code > 0)
        CONTEXT_PC(context) += BREAKPOINT_LEFT_TO_SKIP;
    handled++;
    tick();
}

static void expect_state(void *handler, int blocked)
{
    struct sigaction action;
    sigset_t set;
    EXPECT(sigaction(SIGTRAP, NULL, &action) == 0 && (void *)action.sa_handler == handler);
    EXPECT(sigprocmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, SIGTRAP) == blocked);
}

int main(void)
{
    handle(SIGTRAP, on_trap, 0);
    __asm__ volatile(BREAKPOINT_INSTRUCTION);
    raise(SIGTRAP);
    EXPECT(handled == 2);

    mask(SIG_BLOCK, SIGTRAP);
    raise(SIGTRAP);
    tick();
    expect_state((void *)on_trap, 1);
    EXPECT(handled == 2);
    mask(SIG_UNBLOCK, SIGTRAP);
    EXPECT(handled == 3);

    signal(SIGTRAP, SIG_IGN);
    tick();
    raise(SIGTRAP);
    expect_state((void *)SIG_IGN, 0);
    return report_ticks(0);
}
