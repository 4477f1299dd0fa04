// Allocation that ends luacpi when memory runs out, and growable arrays.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/message.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

void *allocate(size_t size) __attribute__((returns_nonnull, malloc)); // zeroed
enum { REAL_LINE = 64 };                                              // of the CPU's caches
void *allocate_aligned(size_t size) __attribute__((returns_nonnull)); // zeroed, and to a REAL_LINE
void free_aligned(void *memory);
void *reallocate(void *memory, size_t size) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
// The names of the bits that are set, between commas. NULL follows the last of `names`.
char *names_of_bits(const char *const *names, unsigned bits) __attribute__((returns_nonnull));
#define NEW(type) ((type *)allocate(sizeof(type)))

// A growable array, empty when zeroed. Growth moves the items.
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Room for `wanted` items in all. New room is not zeroed.
#define VEC_RESERVE(vec, wanted)                                                                   \
    ((wanted) > (vec)->capacity ? (void)((vec)->items = vec_grow((vec)->items, &(vec)->capacity,   \
                                                                 (wanted), sizeof *(vec)->items))  \
                                : (void)0)
#define VEC_PUSH(vec, ...)                                                                         \
    (VEC_RESERVE(vec, (vec)->count + 1), (void)((vec)->items[(vec)->count++] = (__VA_ARGS__)))
#define VEC_LAST(vec) ((vec)->items[(vec)->count - 1])
#define VEC_POP(vec) ((vec)->items[--(vec)->count])
// Removes the item that equals `value`, if there is one. The last takes its place.
#define VEC_REMOVE(vec, value)                                                                     \
    do {                                                                                           \
        VEC_EACH (slot_, vec)                                                                      \
            if (*slot_ == (value))                                                                 \
                *slot_ = VEC_POP(vec);                                                             \
    } while (0)
#define VEC_FREE(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
// `item` points at each item in turn.
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
    __attribute__((returns_nonnull));

// Many small zeroed objects that never move and are freed together. Empty when zeroed.
struct pool {
    VEC(void *) chunks;
    uint8_t *next;
    size_t left;
};

void *pool_allocate(struct pool *pool, size_t size) __attribute__((returns_nonnull));
void pool_free(struct pool *pool);
#define POOL_NEW(pool, type) ((type *)pool_allocate(pool, sizeof(type)))
