// Vectors of 64-bit words. They are as wide as the CPU's, since gcc compares wider ones a word at a
// time.
#pragma once

#include <stdint.h>

#include "tuning.h"

typedef int64_t word_vector __attribute__((vector_size(VECTOR_WORDS * 8), aligned(8), may_alias));

#if VECTOR_WORDS == 4
#define POSITIONS ((word_vector){0, 1, 2, 3})
#define ROTATED(v) SHUFFLED(v, v, 3, 0, 1, 2)
#define WITH_FIRST_OF(other, v) SHUFFLED(v, other, 4, 1, 2, 3)
#define NEIGHBOURS_SWAPPED(v) SHUFFLED(v, v, 1, 0, 3, 2)
#define PAIRS_SWAPPED(v) SHUFFLED(v, v, 2, 3, 0, 1)
#else
#define POSITIONS ((word_vector){0, 1})
#define ROTATED(v) SHUFFLED(v, v, 1, 0)
#define WITH_FIRST_OF(other, v) SHUFFLED(v, other, 2, 1)
#define NEIGHBOURS_SWAPPED(v) ROTATED(v)
#define PAIRS_SWAPPED(v) (v)
#endif

#ifdef __clang__
#define SHUFFLED __builtin_shufflevector
#else // which has that only from version 12 on
#define SHUFFLED(one, other, ...) __builtin_shuffle(one, other, (word_vector){__VA_ARGS__})
#endif
