// The processor's clock rate, for machines that will not count cycles.
#pragma once

#include <stdint.h>

// A glance, good enough to choose a sampling period.
int64_t clock_rate_roughly(void);

// Cycles that the calling thread gets per second of its CPU time, while a sampler interrupts it
// `frequency` times a second. Takes 7 ms.
int64_t clock_rate_measure(int frequency);
