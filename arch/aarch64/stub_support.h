// What stubs need of AArch64. Included by probe/stub.h.
#pragma once

STUB_INLINE uint64_t stub_clock(void)
{
    uint64_t time;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(time));
    return time;
}

STUB_INLINE uint64_t stub_plain_address(uint64_t saved_return_address)
{
    register uint64_t link __asm__("x30") = saved_return_address;
    __asm__("xpaclri" : "+r"(link));
    return link;
}

// No register is spare to lead to the thread's memory, so its thread pointer is the key to it.
STUB_INLINE void *stub_thread_memory(uint64_t *key)
{
    __asm__ volatile("mrs %0, tpidr_el0" : "=r"(*key));
    return 0;
}
