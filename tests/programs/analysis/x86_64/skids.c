// Slow x86-64 instructions whose samples need more than a step back.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 1 << 25, LOOKS = 10000000, COPIES = 20 };

// The compare misses the cache, and fuses with the branch after it.
__attribute__((noipa)) static void compares(const char *memory)
{
    for (uint32_t look = 0, place = 0; look < LOOKS; look++) {
        place = (place * 1664525 + 1013904223) % SIZE;
        __asm__ volatile("cmpb %b1, %0; je 1f; nop; 1:" : : "m"(memory[place]), "r"(1) : "cc");
    }
}

__attribute__((noipa)) static void copies(char *memory)
{
    for (int copy = 0; copy < COPIES; copy++) {
        char *to = memory, *from = memory + SIZE / 2;
        size_t size = SIZE / 2;
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    }
}

int main(void)
{
    char *memory = memset(malloc(SIZE), 1, SIZE);
    compares(memory);
    copies(memory);
    free(memory);
    return 0;
}
