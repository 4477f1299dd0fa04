// usage: marked empty PASSES | marked clock | marked busy
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

#include "luacpi.h"

enum { CLOCK_PASSES = 200, ROUNDS = 101 };

__attribute__((noipa)) static void ten_calls(void)
{
    struct timeval now;
    for (int call = 0; call < 10; call++)
        gettimeofday(&now, NULL);
}

static double seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare(const void *one, const void *other)
{
    return (*(const double *)one > *(const double *)other) -
           (*(const double *)one < *(const double *)other);
}

// Prints the nanoseconds that ten calls take: the median of many short rounds.
static void time_clock(void)
{
    double each[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double start = seconds();
        for (int pass = 0; pass < CLOCK_PASSES; pass++)
            ten_calls();
        each[round] = (seconds() - start) / CLOCK_PASSES;
    }
    for (int pass = 0; pass < CLOCK_PASSES * ROUNDS; pass++) {
        LUACPI_BEGIN("clock");
        ten_calls();
        LUACPI_END("clock");
    }
    qsort(each, ROUNDS, sizeof *each, compare);
    printf("%f\n", each[ROUNDS / 2] * 1e9);
}

__attribute__((noipa)) static unsigned long collatz(unsigned long first, unsigned long last)
{
    unsigned long steps = 0;
    for (unsigned long start = first; start <= last; start++)
        for (unsigned long number = start; number > 1; steps++)
            number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}

// The region runs the same code as the rest, which then must not stay slow.
static void keep_busy(void)
{
    unsigned long steps = collatz(1, 4000000);
    LUACPI_BEGIN("small");
    steps += collatz(1, 26);
    LUACPI_END("small");
    printf("%lu\n", steps + collatz(1, 4000000));
}

int main(int count, char **arguments)
{
    if (count > 2)
        for (long pass = strtol(arguments[2], NULL, 10); pass > 0; pass--) {
            LUACPI_BEGIN("empty");
            LUACPI_END("empty");
        }
    else if (count > 1)
        (strcmp(arguments[1], "clock") == 0 ? time_clock : keep_busy)();
    return 0;
}
