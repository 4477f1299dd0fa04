#include "lua/allocator.h"

#include <string.h>
#include <sys/param.h>

static size_t class_of(size_t size)
{
    return (size - 1) / SIZE_STEP;
}

static void *take(struct allocator *allocator, size_t size)
{
    size_t class = class_of(size);
    if (class >= SIZE_CLASSES)
        return malloc(size);
    void **object = allocator->spare[class];
    if (!object)
        return pool_allocate(&allocator->pool, (class + 1) * SIZE_STEP);
    allocator->spare[class] = *object;
    __builtin_prefetch(*object, 1);
    return object;
}

static void give_back(struct allocator *allocator, void *object, size_t size)
{
    size_t class = class_of(size);
    if (class >= SIZE_CLASSES)
        return free(object);
    *(void **)object = allocator->spare[class];
    allocator->spare[class] = object;
}

// Without an object, `old_size` is no size.
void *allocator_resize(void *allocator, void *object, size_t old_size, size_t size)
{
    if (!object)
        return size ? take(allocator, size) : NULL;
    if (size && class_of(size) >= SIZE_CLASSES && class_of(old_size) >= SIZE_CLASSES)
        return realloc(object, size);
    void *moved = size ? take(allocator, size) : NULL;
    if (moved)
        memcpy(moved, object, MIN(size, old_size));
    if (moved || !size)
        give_back(allocator, object, old_size);
    return moved;
}

void allocator_free(struct allocator *allocator)
{
    pool_free(&allocator->pool);
}
