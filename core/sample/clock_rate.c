// Times a chain of dependent additions.
#include "sample/clock_rate.h"

#include <stdlib.h>
#include <sys/param.h>

#include "arch/sampling.h"
#include "base/clock.h"

enum { GLANCE_CYCLES = 200000, WINDOWS = 7 };

static int64_t cpu_time_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static int64_t rate_over(int64_t cycles)
{
    int64_t cpu_start = cpu_time_ns();
    int64_t start = now_ns();
    cycles = (int64_t)spend_cycles(cycles);
    int64_t elapsed = now_ns() - start;
    int64_t used = cpu_time_ns() - cpu_start;
    // CPU time leaves out other processes, but some sandboxes advance it only in 10 ms steps.
    if (used > 0 && used < elapsed)
        elapsed = used;
    return cycles * NS_PER_SECOND / MAX(elapsed, 1);
}

int64_t clock_rate_roughly(void)
{
    int64_t first = rate_over(GLANCE_CYCLES);
    int64_t second = rate_over(GLANCE_CYCLES);
    return MAX(first, second);
}

static int compare_rates(const void *left, const void *right)
{
    int64_t difference = *(const int64_t *)left - *(const int64_t *)right;
    return (difference > 0) - (difference < 0);
}

int64_t clock_rate_measure(int frequency)
{
    // Whole periods, so that each window pays for the same number of samples.
    int64_t period_ns = NS_PER_SECOND / frequency;
    int64_t window_ns = period_ns < NS_PER_MS ? NS_PER_MS / period_ns * period_ns : NS_PER_MS;
    int64_t cycles = clock_rate_roughly() * window_ns / NS_PER_SECOND;
    int64_t rates[WINDOWS];
    for (int window = 0; window < WINDOWS; window++)
        rates[window] = rate_over(cycles);
    qsort(rates, WINDOWS, sizeof *rates, compare_rates);
    return rates[WINDOWS / 2 + 1]; // noise only ever slows a window
}
