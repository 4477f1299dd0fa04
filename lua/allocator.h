// Lua's memory. A report makes millions of small objects, and Lua says how large each is when it
// frees it. So they need no header, and neither sorting nor joining, where malloc spends its time.
#pragma once

#include "base/memory.h"

enum { SIZE_STEP = 8, SIZE_CLASSES = 32 };

// Empty when zeroed.
struct allocator {
    struct pool pool;
    void *spare[SIZE_CLASSES]; // lists of freed objects, linked through their first words
};

// A lua_Alloc.
void *allocator_resize(void *allocator, void *object, size_t old_size, size_t size);
void allocator_free(struct allocator *allocator);
