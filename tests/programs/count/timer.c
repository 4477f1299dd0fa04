// A 10 kHz timer interrupts work whose result must not change. The handler sees native addresses.
#include <sys/time.h>

#include "hazard.h"
#include "machine.h"

static volatile long handled;

HANDLER(on_timer)
{
    EXPECT(is_own_code((void *)CONTEXT_PC(context)));
    handled++;
    tick();
}

__attribute__((noinline)) static unsigned long odd(unsigned long value)
{
    return value * 3 + 1;
}

__attribute__((noinline)) static unsigned long even(unsigned long value)
{
    return value / 2 + 7;
}

static unsigned long work(long rounds)
{
    static unsigned long (*const volatile steps[])(unsigned long) = {even, odd};
    unsigned long value = 27;
    for (long round = 0; round < rounds; round++) {
        value = steps[value & 1](value) + round;
        if (value % 5 == 0)
            tick();
    }
    return value;
}

int main(int count, char **arguments)
{
    long rounds = scale(count, arguments) * 50;
    unsigned long expected = work(rounds);
    handle(SIGALRM, on_timer, 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    do
        EXPECT(work(rounds) == expected);
    while (handled < 50);
    mask(SIG_BLOCK, SIGALRM);
    return report_ticks(0);
}
