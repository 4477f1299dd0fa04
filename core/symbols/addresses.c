#include "symbols/addresses.h"

#include <string.h>

#include "base/memory.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static uint64_t address_of(const void *items, size_t index, size_t item_size)
{
    return *(const uint64_t *)((const char *)items + index * item_size);
}

static void sort_by_digit(char *to, const char *from, size_t count, size_t item_size, int shift)
{
    size_t next[DIGITS + 1] = {0};
    for (size_t index = 0; index < count; index++)
        next[(address_of(from, index, item_size) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t index = 0; index < count; index++) {
        size_t position = next[(address_of(from, index, item_size) >> shift) % DIGITS]++;
        memcpy(to + position * item_size, from + index * item_size, item_size);
    }
}

void sort_by_address(void *items, size_t count, size_t item_size)
{
    uint64_t varying = 0;
    for (size_t index = 1; index < count; index++)
        varying |= address_of(items, index, item_size) ^ address_of(items, 0, item_size);
    char *spare = reallocate(NULL, count * item_size), *from = items, *to = spare;
    for (int shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        sort_by_digit(to, from, count, item_size, shift);
        char *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != items)
        memcpy(items, from, count * item_size);
    free(spare);
}

size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t address)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (address_of(items, middle, item_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
