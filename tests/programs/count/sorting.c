// An ordinary, deterministic program that uses the C library and the vDSO.
#include <time.h>

#include "hazard.h"

enum { ITEMS = 60 };

static int compare(const void *one, const void *other)
{
    tick();
    return strcmp(one, other);
}

__attribute__((noinline)) static int classify(int value)
{
    switch (value % 7) {
    case 0:
        return value * 3;
    case 1:
        return value / 5;
    case 2:
        return value ^ 99;
    case 3:
        return value - 4;
    case 4:
        return value << 2;
    default:
        return 1;
    }
}

int main(void)
{
    static char items[ITEMS][16];
    for (int index = 0; index < ITEMS; index++)
        snprintf(items[index], sizeof *items, "%d", classify(index * 7919 % 1009));
    qsort(items, ITEMS, sizeof *items, compare);
    struct timespec resolution;
    EXPECT(clock_getres(CLOCK_MONOTONIC, &resolution) == 0);
    return report_ticks(0);
}
