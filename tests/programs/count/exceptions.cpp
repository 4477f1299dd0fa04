// An exception passes through frames with destructors, and is caught further out.
#include "hazard.h"

#define FUNCTION extern "C" __attribute__((noinline, noipa))
static volatile long sink;

struct guard {
    ~guard()
    {
        tick();
    }
};

FUNCTION void thrower(int depth) // NOLINT(misc-no-recursion)
{
    guard cleaned_up;
    if (depth)
        thrower(depth - 1);
    else if (!sink)
        throw 1;
}

FUNCTION void after_catching()
{
    for (int round = 0; round < 1000; round++)
        sink = 0;
}

FUNCTION void catcher()
{
    try {
        thrower(2);
    } catch (int) {
        sink = 0;
    }
    after_catching();
    __asm__ volatile("");
}

int main()
{
    catcher();
    return report_ticks(0);
}
