// What stubs need of x86-64. Included by probe/stub.h.
#pragma once

STUB_INLINE uint64_t stub_clock(void)
{
    return __builtin_ia32_rdtsc();
}

// No instruction before or after it overlaps with it.
STUB_INLINE uint64_t stub_clock_in_order(void)
{
    uint32_t low, high;
    __asm__ volatile("lfence\n\trdtsc\n\tlfence" : "=a"(low), "=d"(high) : : "memory");
    return (uint64_t)high << 32 | low;
}

STUB_INLINE long stub_syscall(long number, long first, long second)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
    return number;
}

STUB_INLINE uint64_t stub_plain_address(uint64_t saved_return_address)
{
    return saved_return_address;
}

// The thread's memory, if a register is spare to lead to it. Otherwise NULL, and a key to find it
// by.
STUB_INLINE void *stub_thread_memory(uint64_t *key)
{
    void *memory;
    __asm__("movq %%gs:0, %0" : "=r"(memory));
    *key = 0;
    return memory;
}
