// What stubs need of AArch64. Included by probe/stub.h.
#pragma once

STUB_INLINE uint64_t stub_clock(void)
{
    uint64_t time;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(time));
    return time;
}

// No instruction before or after it overlaps with it.
STUB_INLINE uint64_t stub_clock_in_order(void)
{
    uint64_t time;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0\n\tisb" : "=r"(time) : : "memory");
    return time;
}

STUB_INLINE long stub_syscall(long number, long first, long second)
{
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x1 __asm__("x1") = second;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1) : "memory");
    return x0;
}

// Signatures take the same bits in every process. On a CPU without them, xpaclri is a nop.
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
