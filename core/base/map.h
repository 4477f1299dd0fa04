// A hash map whose key is a pair of integers. Empty when zeroed. A value of zero means absent.
#pragma once

#include <stddef.h>
#include <stdint.h>

union map_value {
    void *pointer;
    uint64_t number;
};

struct map_entry {
    uint64_t key, subkey;
    union map_value value;
};

struct map {
    struct map_entry *entries;
    size_t used, capacity;
};

union map_value map_get(const struct map *map, uint64_t key, uint64_t subkey);
// Where the key's value is kept, until the next map_slot. Storing zero there removes the key.
union map_value *map_slot(struct map *map, uint64_t key, uint64_t subkey);
void map_free(struct map *map);

uint64_t hash_bytes(const void *bytes, size_t size);

// The first present entry at or after `entry`, or NULL.
struct map_entry *map_next(const struct map *map, struct map_entry *entry);
#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = map_next(map, (map)->entries); entry;                           \
         entry = map_next(map, entry + 1))
