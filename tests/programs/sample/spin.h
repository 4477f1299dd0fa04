// Work that takes a cycle per unit on any processor, and stays in the function that asks for it.
#pragma once

#include <stdint.h>

// Keeps the compiler from knowing a value.
#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define TIMES_4(code) code code code code
#define TIMES_64(code) TIMES_4(TIMES_4(TIMES_4(code)))
#define FUNCTION __attribute__((noinline, used)) static

enum { ADDS_PER_ROUND = 128 };

// Each addition needs the result of the one before.
__attribute__((always_inline)) static inline void spin(uint64_t cycles)
{
    uint64_t left = 1;
    uint64_t right = cycles;
    for (uint64_t round = cycles / ADDS_PER_ROUND; round; round--) {
        TIMES_64(left += right; HIDE(left); right += left; HIDE(right);)
    }
}
