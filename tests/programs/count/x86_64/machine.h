// What the test programs need to know about x86-64.
#pragma once

#include <stddef.h>
#include <string.h>
#include <ucontext.h>

#define CONTEXT_PC(context) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_RIP])
#define BREAKPOINT_INSTRUCTION "int3"
#define PAUSE_INSTRUCTION "pause"
#define READ_COUNTER() __builtin_ia32_rdtsc()
#define COUNTER_TICKS 300000000 // about a tenth of a second
#define ILLEGAL_INSTRUCTION "ud2"
enum { BREAKPOINT_LEFT_TO_SKIP = 0, ILLEGAL_LENGTH = 2 };

// Writes a function that returns `value`. It has three instructions.
static inline size_t write_function(void *to, unsigned short value)
{
    const unsigned char code[] = {0xb8, value & 0xff, value >> 8, 0, 0, 0xeb, 0, 0xc3};
    memcpy(to, code, sizeof code);
    return sizeof code;
}

// Writes a function that stores its argument's low byte into its own next instruction, and so
// returns that byte. It has three instructions.
static inline size_t write_self_changing_function(void *to)
{
    const unsigned char code[] = {0x40, 0x88, 0x3d, 1, 0, 0, 0, 0xb8, 0, 0, 0, 0, 0xc3};
    memcpy(to, code, sizeof code);
    return sizeof code;
}
