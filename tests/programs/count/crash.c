// Dies of a fault half way through a block.
#include "hazard.h"

__attribute__((noinline, noipa)) static int crash(volatile int *valid, volatile int *wild)
{
    *valid = 1;
    *wild = 2; // NOLINT(clang-analyzer-core.NullDereference)
    *valid = 3;
    return *valid;
}

int main(void)
{
    int valid;
    tick_times(3);
    report_ticks(0);
    return crash(&valid, NULL);
}
