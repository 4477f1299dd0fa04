// What probes add to a pass. luacpi finds out by probing empty regions in a copy of itself.
#pragma once

#include "region/native.h"

// The command that makes luacpi that copy.
#define CALIBRATION_COMMAND "--pass-through-empty-regions"
void calibration_pass_through(void);

struct calibration {
    uint64_t clock;
    int64_t events[COUNTER_LIMIT_PER_RUN];
};

// `cpus` and `counters` may be NULL. Only stops have counters.
struct calibration calibrate(bool stops, const cpu_set_t *cpus,
                             const struct counter_choice *counters);
