// usage: cache_kernels KERNEL NUMBER...
// Kernels whose misses can be worked out on paper. Each is a function that touches only `memory`.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noipa)) static void

static _Alignas(4096) volatile unsigned char memory[16 << 20];

KERNEL sweep(long size, long stride, long passes)
{
    for (long pass = 0; pass < passes; pass++)
        for (long at = 0; at < size; at += stride)
            (void)memory[at];
}

KERNEL by_rows(long side)
{
    for (long row = 0; row < side; row++)
        for (long column = 0; column < side; column++)
            memory[(row * side + column) * 8] = 1;
}

KERNEL by_columns(long side)
{
    for (long column = 0; column < side; column++)
        for (long row = 0; row < side; row++)
            memory[(row * side + column) * 8] = 1;
}

static unsigned next_random(unsigned *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 8;
}

// The size must be a power of two.
KERNEL scatter(unsigned seed, long size, long count)
{
    for (long index = 0; index < count; index++)
        (void)memory[next_random(&seed) & (size - 1)];
}

KERNEL choose(long count)
{
    for (long index = 0; index < count; index++)
        if (memory[index])
            __asm__ volatile("nop");
}

static void branch(long count, long sorted)
{
    unsigned state = 1;
    for (long index = 0; index < count; index++)
        memory[index] = sorted ? index >= count / 2 : next_random(&state) >> 23;
    choose(count);
}

int main(int count, char **words)
{
    long numbers[3] = {0};
    for (int index = 2; index < count && index < 5; index++)
        numbers[index - 2] = strtol(words[index], NULL, 10);
    const char *kernel = count > 1 ? words[1] : "";
    if (strcmp(kernel, "sweep") == 0)
        sweep(numbers[0], numbers[1], numbers[2]);
    else if (strcmp(kernel, "by_rows") == 0)
        by_rows(numbers[0]);
    else if (strcmp(kernel, "by_columns") == 0)
        by_columns(numbers[0]);
    else if (strcmp(kernel, "scatter") == 0)
        scatter(numbers[0], numbers[1], numbers[2]);
    else if (strcmp(kernel, "choose") == 0)
        branch(numbers[0], numbers[1]);
    else
        return EXIT_FAILURE;
    printf("%lu\n", (unsigned long)memory);
}
