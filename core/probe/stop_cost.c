#include "probe/stop_cost.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int by_size(const void *left, const void *right)
{
    return (*(uint64_t *)left > *(uint64_t *)right) - (*(uint64_t *)left < *(uint64_t *)right);
}

void stop_cost_add(struct stop_cost *cost, uint64_t ticks)
{
    cost->recent[cost->measured++ % RECENT_STOPS] = ticks;
    uint64_t sorted[RECENT_STOPS];
    size_t count = MIN(cost->measured, RECENT_STOPS);
    qsort(memcpy(sorted, cost->recent, sizeof sorted), count, sizeof *sorted, by_size);
    cost->typical = sorted[(count - 1) / 2];
}
