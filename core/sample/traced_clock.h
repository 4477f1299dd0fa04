// The clock rate as a thread under the ptrace sampler sees it.
#pragma once

#include <stdint.h>

int64_t clock_rate_when_traced(int frequency);
