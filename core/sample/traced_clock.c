// Part of each stop is charged to the thread as CPU time, so the clock is measured in a child that
// is stopped just as often. The child shares our memory, which may be too large to fork quickly.
#include "sample/traced_clock.h"

#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/memory.h"
#include "sample/clock_rate.h"

enum { CHILD_STACK = 64 << 10 };
enum { LOWEST_FREQUENCY = 200 }; // below it the stops cost too little to wait for one

struct measurement {
    int frequency;
    int64_t rate;
};

static int measure(void *argument)
{
    struct measurement *measurement = argument;
    measurement->rate = clock_rate_measure(measurement->frequency);
    return 0;
}

static void interrupt_until_end(pid_t child, int frequency)
{
    struct timespec period = timespec_of(NS_PER_SECOND / frequency);
    ptrace(PTRACE_SEIZE, child, 0, 0);
    for (int status = 0;; ptrace(PTRACE_CONT, child, 0, 0)) {
        nanosleep(&period, NULL);
        ptrace(PTRACE_INTERRUPT, child, 0, 0);
        if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
            return;
    }
}

int64_t clock_rate_when_traced(int frequency)
{
    struct measurement measurement = {.frequency = frequency};
    if (frequency >= LOWEST_FREQUENCY) {
        uint8_t *stack = allocate(CHILD_STACK);
        pid_t child = clone(measure, stack + CHILD_STACK, CLONE_VM | SIGCHLD, &measurement);
        if (child > 0)
            interrupt_until_end(child, frequency);
        free(stack);
    }
    return measurement.rate ? measurement.rate : clock_rate_measure(frequency);
}
