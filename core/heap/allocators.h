// The functions that give out and take back heap memory.
#pragma once

#include "probe/stub.h"

// By the arguments that matter.
enum allocator {
    ALLOCATOR_NONE,
    ALLOCATOR_MALLOC,         // size
    ALLOCATOR_NEW,            // size; a new-handler may run within it
    ALLOCATOR_CALLOC,         // count, size
    ALLOCATOR_MEMALIGN,       // alignment, size
    ALLOCATOR_POSIX_MEMALIGN, // where to put the address, alignment, size
    ALLOCATOR_REALLOC,        // block, size
    ALLOCATOR_REALLOCARRAY,   // block, count, size
    ALLOCATOR_FREE,           // block
};

enum allocator allocator_of_symbol(const char *symbol);

// The bytes that a call asks for, or UINT64_MAX if that overflows.
STUB_INLINE uint64_t allocator_size(enum allocator allocator, const uint64_t *arguments)
{
    uint64_t size;
    if (allocator == ALLOCATOR_CALLOC || allocator == ALLOCATOR_REALLOCARRAY) {
        arguments += allocator == ALLOCATOR_REALLOCARRAY;
        return __builtin_mul_overflow(arguments[0], arguments[1], &size) ? UINT64_MAX : size;
    }
    if (allocator == ALLOCATOR_MEMALIGN || allocator == ALLOCATOR_REALLOC)
        return arguments[1];
    return allocator == ALLOCATOR_FREE ? 0
                                       : arguments[allocator == ALLOCATOR_POSIX_MEMALIGN ? 2 : 0];
}
