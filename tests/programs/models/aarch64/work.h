#pragma once

// Executes two instructions for each unit, and a few more.
static inline __attribute__((always_inline)) void work(long units)
{
    __asm__ volatile("1: subs %0, %0, #1; b.pl 1b" : "+r"(units) : : "cc");
}
