// What the test programs need to know about AArch64.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#define CONTEXT_PC(context) (((ucontext_t *)(context))->uc_mcontext.pc)
#define BREAKPOINT_INSTRUCTION "brk #0"
#define PAUSE_INSTRUCTION "yield"
#define READ_REGISTER(name)                                                                        \
    ({                                                                                             \
        uint64_t value;                                                                            \
        __asm__ volatile("mrs %0, " name : "=r"(value));                                           \
        value;                                                                                     \
    })
#define READ_COUNTER() READ_REGISTER("cntvct_el0")
#define COUNTER_TICKS (READ_REGISTER("cntfrq_el0") / 10)
#define ILLEGAL_INSTRUCTION "udf #0"
enum { BREAKPOINT_LEFT_TO_SKIP = 4, ILLEGAL_LENGTH = 4 };

// Writes a function that returns `value`. It has three instructions.
static inline size_t write_function(void *to, unsigned short value)
{
    const uint32_t code[] = {0x52800000 | value << 5, 0x14000001, 0xd65f03c0}; // movz, b, ret
    memcpy(to, code, sizeof code);
    return sizeof code;
}

// Writes a function that stores its argument just past its own end, and returns it. It has three
// instructions, too few to change one of them: that takes cache maintenance.
static inline size_t write_self_changing_function(void *to)
{
    const uint32_t code[] = {0x10000061, 0xb9000020, 0xd65f03c0, 0}; // adr, str, ret
    memcpy(to, code, sizeof code);
    return sizeof code;
}
