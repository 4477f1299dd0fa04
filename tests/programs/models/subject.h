// What the programs of this folder share.
#pragma once

#include <stdint.h>

#include "work.h"

#define SUBJECT __attribute__((noinline))

// Keeps a compiler from leaving out stores to what the function does not read.
#define READ_EVERYTHING() __asm__ volatile("" : : : "memory")

// From `low` to `high`, the same in every run.
static SUBJECT __attribute__((unused)) long pick(long low, long high)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return low + (long)(state >> 33) % (high - low + 1);
}
