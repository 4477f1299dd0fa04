#include "heap/allocators.h"

#include <string.h>

#include "base/memory.h"

static const struct {
    const char *symbol;
    enum allocator allocator;
} c_functions[] = {
    {"malloc", ALLOCATOR_MALLOC},
    {"valloc", ALLOCATOR_MALLOC},
    {"pvalloc", ALLOCATOR_MALLOC},
    {"mallocx", ALLOCATOR_MALLOC},
    {"calloc", ALLOCATOR_CALLOC},
    {"memalign", ALLOCATOR_MEMALIGN},
    {"aligned_alloc", ALLOCATOR_MEMALIGN},
    {"posix_memalign", ALLOCATOR_POSIX_MEMALIGN},
    {"realloc", ALLOCATOR_REALLOC},
    {"rallocx", ALLOCATOR_REALLOC},
    {"reallocarray", ALLOCATOR_REALLOCARRAY},
    {"free", ALLOCATOR_FREE},
    {"cfree", ALLOCATOR_FREE},
    {"free_sized", ALLOCATOR_FREE},
    {"free_aligned_sized", ALLOCATOR_FREE},
    {"dallocx", ALLOCATOR_FREE},
    {"sdallocx", ALLOCATOR_FREE},
};

static bool skip(const char **text, const char *start)
{
    size_t length = strlen(start);
    bool found = strncmp(*text, start, length) == 0;
    *text += found ? length : 0;
    return found;
}

// The forms that a program may replace. Placement forms are not among them.
static enum allocator cxx_operator(const char *rest)
{
    bool is_new = skip(&rest, "nwm") || skip(&rest, "nam");
    if (!is_new && !skip(&rest, "dlPv") && !skip(&rest, "daPv"))
        return ALLOCATOR_NONE;
    if (!is_new)
        skip(&rest, "m");
    skip(&rest, "St11align_val_t");
    skip(&rest, "RKSt9nothrow_t");
    return *rest ? ALLOCATOR_NONE : is_new ? ALLOCATOR_NEW : ALLOCATOR_FREE;
}

enum allocator allocator_of_symbol(const char *symbol)
{
    if (skip(&symbol, "_Z"))
        return cxx_operator(symbol);
    if (!skip(&symbol, "je_")) // jemalloc, as Redis and Rust programs have it
        skip(&symbol, "_rjem_");
    for (size_t index = 0; index < COUNT_OF(c_functions); index++)
        if (*symbol == *c_functions[index].symbol && strcmp(symbol, c_functions[index].symbol) == 0)
            return c_functions[index].allocator;
    return ALLOCATOR_NONE;
}
