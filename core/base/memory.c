#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    SMALLEST_VEC = 8,
    FIRST_POOL_CHUNK = 1 << 14,
    POOL_DOUBLINGS = 9,
    HUGE_PAGE = 1 << 21,
    POOL_ALIGNMENT = 8
};

static void *or_fail(void *memory)
{
    if (!memory)
        fail("out of memory");
    return memory;
}

// Page faults are much of the cost of a large table, most of all in a virtual machine.
static void *with_huge_pages(void *memory, size_t size)
{
    size_t skip = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= skip + HUGE_PAGE)
        madvise((char *)memory + skip, (size - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

void *allocate(size_t size)
{
    return with_huge_pages(or_fail(calloc(1, size ? size : 1)), size);
}

// Unlike aligned_alloc and memset, calloc leaves the pages of a large table untouched.
void *allocate_aligned(size_t size)
{
    char *memory = allocate(size + REAL_LINE);
    void **start = (void **)(memory + REAL_LINE - (uintptr_t)memory % REAL_LINE);
    start[-1] = memory;
    return start;
}

void free_aligned(void *memory)
{
    if (memory)
        free(((void **)memory)[-1]);
}

void *reallocate(void *memory, size_t size)
{
    return or_fail(realloc(memory, size ? size : 1));
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return or_fail(length < 0 ? NULL : text);
}

char *names_of_bits(const char *const *names, unsigned bits)
{
    char *text = allocate(1);
    for (unsigned i = 0; names[i]; i++) {
        if (bits & 1U << i) {
            char *longer = format_text("%s%s%s", text, *text ? "," : "", names[i]);
            free(text);
            text = longer;
        }
    }
    return text;
}

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t doubled = *capacity ? *capacity * 2 : SMALLEST_VEC;
    *capacity = wanted > doubled ? wanted : doubled;
    return or_fail(reallocarray(items, *capacity, item_size));
}

void *pool_allocate(struct pool *pool, size_t size)
{
    size = (size + POOL_ALIGNMENT - 1) & ~(size_t)(POOL_ALIGNMENT - 1);
    if (size > pool->left || !pool->next) {
        size_t doublings =
            pool->chunks.count < POOL_DOUBLINGS ? pool->chunks.count : POOL_DOUBLINGS;
        size_t chunk = (size_t)FIRST_POOL_CHUNK << doublings;
        pool->left = size > chunk ? size : chunk;
        pool->next = allocate(pool->left);
        VEC_PUSH(&pool->chunks, pool->next);
    }
    void *object = pool->next;
    pool->next += size;
    pool->left -= size;
    return object;
}

void pool_free(struct pool *pool)
{
    VEC_EACH (chunk, &pool->chunks)
        free(*chunk);
    VEC_FREE(&pool->chunks);
    *pool = (struct pool){0};
}
