// What all levels have in common.
#pragma once

#include <sys/param.h>

#include "sim/geometry.h"
#include "sim/vectors.h"

#define RARELY(condition) __builtin_expect(!!(condition), false)
#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

// memcpy of a known size takes short moves, or a slow string instruction.
typedef uint64_t wide __attribute__((vector_size(32), aligned(1), may_alias));

INLINED void copy_wide(void *to, const void *from, size_t size)
{
#pragma GCC unroll 4
    for (size_t index = 0; index < size / sizeof(wide); index++)
        ((wide *)to)[index] = ((const wide *)from)[index];
}

// In the first levels most accesses hit, so a hit only notes the time. Times are multiples of TICK,
// which leaves room to add the number of a way.
enum { TICK = 1 << 16 };
_Static_assert((int)MOST_WAYS <= TICK, "a way's number fits");

struct sets {
    uint64_t count;
    uint32_t ways, line_bits;
};

static inline uint64_t set_for(const struct sets *sets, uint64_t line)
{
    uint64_t count = sets->count;
    return __builtin_expect(!(count & (count - 1)), true) ? line & (count - 1) : line % count;
}

static inline uint64_t first_way_for(const struct sets *sets, uint64_t line)
{
    return set_for(sets, line) * sets->ways;
}

static inline struct sets sets_of(const struct shape *shape)
{
    return (struct sets){shape->lines / shape->ways, shape->ways, __builtin_ctz(shape->line_size)};
}
