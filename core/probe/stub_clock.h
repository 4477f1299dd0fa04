// Between the stubs' clock, whose rate is constant but unknown, and the monotonic one.
#pragma once

#include "base/clock.h"
#include "probe/stub.h"

struct instant {
    uint64_t clock;
    int64_t ns;
};

// The best of a few tries, since luacpi may lose the CPU between the two readings.
static inline struct instant instant_now(void)
{
    struct instant best = {0};
    uint64_t shortest = UINT64_MAX;
    for (int turn = 0; turn < 3; turn++) {
        uint64_t before = stub_clock_in_order();
        int64_t ns = now_ns();
        uint64_t length = stub_clock_in_order() - before;
        if (length < shortest) {
            shortest = length;
            best = (struct instant){before + length / 2, ns};
        }
    }
    return best;
}

static inline double ns_per_tick(struct instant start, struct instant end)
{
    return (double)(end.ns - start.ns) / (double)(end.clock - start.clock);
}
