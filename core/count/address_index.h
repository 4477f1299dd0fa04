// Finds things by code address. Neighbouring addresses share memory, which a hash map cannot offer:
// translating a function touches a few cache lines, not one for each block.
#pragma once

#include "base/map.h"
#include "base/memory.h"

// The first member of what is indexed.
struct indexed {
    struct indexed *next;
    uint64_t address;
};

struct address_index {
    struct map pages;
    struct pool pool;
    struct index_page *recent;
};

// `owner` tells address spaces apart. An item replaces, and returns, any that was at its address.
void *index_find(struct address_index *index, const void *owner, uint64_t address);
void *index_put(struct address_index *index, const void *owner, struct indexed *item);
void index_remove(struct address_index *index, const void *owner, uint64_t address);
void index_free(struct address_index *index);
