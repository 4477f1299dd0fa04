// Vectors of 64-bit words. They are as wide as the CPU's, since gcc compares wider ones a word at a
// time.
#pragma once

#include <stdint.h>

#include "tuning.h"

typedef int64_t word_vector __attribute__((vector_size(VECTOR_WORDS * 8), aligned(8), may_alias));

#if VECTOR_WORDS == 4
#define POSITIONS ((word_vector){0, 1, 2, 3})
#define ROTATED(vector) __builtin_shufflevector(vector, vector, 3, 0, 1, 2)
#define WITH_FIRST_OF(other, vector) __builtin_shufflevector(vector, other, 4, 1, 2, 3)
#define NEIGHBOURS_SWAPPED(vector) __builtin_shufflevector(vector, vector, 1, 0, 3, 2)
#define PAIRS_SWAPPED(vector) __builtin_shufflevector(vector, vector, 2, 3, 0, 1)
#else
#define POSITIONS ((word_vector){0, 1})
#define ROTATED(vector) __builtin_shufflevector(vector, vector, 1, 0)
#define WITH_FIRST_OF(other, vector) __builtin_shufflevector(vector, other, 2, 1)
#define NEIGHBOURS_SWAPPED(vector) ROTATED(vector)
#define PAIRS_SWAPPED(vector) (vector)
#endif
