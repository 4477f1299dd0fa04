// Calls whose totals follow from the functions' own counts. The first argument is a depth.
#include <setjmp.h>

#include "hazard.h"

#define FUNCTION __attribute__((noinline, noipa)) static
#define NO_TAIL_CALL() __asm__ volatile("")
static volatile long sink;
static jmp_buf landing;

// NOLINTBEGIN(misc-no-recursion)
FUNCTION void recurse(long depth)
{
    if (depth)
        recurse(depth - 1);
    else
        tick();
    NO_TAIL_CALL();
}

FUNCTION void pong(long depth);
FUNCTION void ping(long depth)
{
    if (depth) {
        pong(depth - 1);
        pong(depth / 3);
    }
    NO_TAIL_CALL();
}

FUNCTION void pong(long depth)
{
    ping(depth);
    NO_TAIL_CALL();
}

FUNCTION void tail_end(void)
{
    for (int round = 0; round < 10; round++)
        sink++;
}

FUNCTION void tail_middle(void)
{
    sink++;
    tail_end();
}

FUNCTION void tail_start(void)
{
    sink++;
    tail_middle();
}

FUNCTION void dive(long depth)
{
    if (depth)
        dive(depth - 1);
    else if (sink)
        longjmp(landing, 1);
    NO_TAIL_CALL();
}
// NOLINTEND(misc-no-recursion)

FUNCTION void after_landing(void)
{
    for (int round = 0; round < 100; round++)
        sink++;
}

FUNCTION void catch_jump(void)
{
    if (!setjmp(landing))
        dive(5);
    after_landing();
    NO_TAIL_CALL();
}

int main(int count, char **arguments)
{
    recurse(scale(count, arguments));
    ping(6);
    tail_start();
    catch_jump();
    catch_jump();
    return report_ticks(0);
}
