// What the clock functions cost, and direct, indirect and virtual calls.
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "luacpi.h"

// 101 passes of 100 operations each.
#define MEASURE(name, operation)                                                                   \
    for (int pass = 0; pass < 101; pass++) {                                                       \
        LUACPI_BEGIN(name);                                                                        \
        _Pragma("GCC unroll 100") for (int turn = 0; turn < 100; turn++) operation;                \
        LUACPI_END(name);                                                                          \
    }

__attribute__((noipa)) static void nothing()
{
}

struct Shape {
    __attribute__((noipa)) virtual void nothing()
    {
    }
};

__attribute__((noipa)) static void measure_calls(void (*pointer)(), Shape *shape)
{
    MEASURE("direct call", nothing());
    MEASURE("indirect call", pointer());
    MEASURE("virtual call", shape->nothing());
}

int main()
{
    timeval day;
    timespec now;
    MEASURE("time", time(nullptr));
    MEASURE("gettimeofday", gettimeofday(&day, nullptr));
    MEASURE("clock_gettime", clock_gettime(CLOCK_MONOTONIC, &now));
    MEASURE("clock_gettime, coarse", clock_gettime(CLOCK_MONOTONIC_COARSE, &now));
    MEASURE("clock_gettime, system call", syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now));
    Shape shape;
    measure_calls(nothing, &shape);
}
