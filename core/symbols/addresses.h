// Arrays whose items begin with a uint64_t address.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Stable, and linear in the count.
void sort_by_address(void *items, size_t count, size_t item_size);
#define SORT_BY_ADDRESS(vec) sort_by_address((vec)->items, (vec)->count, sizeof *(vec)->items)

// How many of the sorted items are at or below `address`.
size_t count_up_to(const void *items, size_t count, size_t item_size, uint64_t address);
#define COUNT_UP_TO(vec, address)                                                                  \
    count_up_to((vec)->items, (vec)->count, sizeof *(vec)->items, address)

struct range {
    uint64_t start, end;
};

static inline uint64_t lower_of(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static inline uint64_t higher_of(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}
