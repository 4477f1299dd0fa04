// Linear probing. An entry is vacant while its key is VACANT. A removed key keeps its entry, with
// a zero value, until the next rehash drops it.
#include "base/map.h"

#include <string.h>

#include "base/hash.h"
#include "base/memory.h"

#define VACANT UINT64_C(0x8badf00ddeadc0de)
enum { SMALLEST_MAP = 16 };

static uint64_t mix(uint64_t value)
{
    __uint128_t product = (__uint128_t)value * GOLDEN_RATIO;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static struct map_entry *probe(const struct map *map, uint64_t key, uint64_t subkey)
{
    size_t mask = map->capacity - 1;
    for (size_t index = mix(key ^ mix(subkey)) & mask;; index = (index + 1) & mask) {
        struct map_entry *entry = &map->entries[index];
        if ((entry->key == key && entry->subkey == subkey) ||
            (entry->key == VACANT && entry->subkey == VACANT))
            return entry;
    }
}

static void rehash(struct map *map)
{
    struct map fresh = {.capacity = SMALLEST_MAP};
    MAP_EACH (entry, map)
        fresh.used++;
    while (fresh.capacity < fresh.used * 2 + 2)
        fresh.capacity *= 2;
    fresh.entries = allocate(fresh.capacity * sizeof *fresh.entries);
    for (size_t index = 0; index < fresh.capacity; index++)
        fresh.entries[index] = (struct map_entry){.key = VACANT, .subkey = VACANT};
    MAP_EACH (entry, map)
        *probe(&fresh, entry->key, entry->subkey) = *entry;
    free(map->entries);
    *map = fresh;
}

union map_value map_get(const struct map *map, uint64_t key, uint64_t subkey)
{
    return map->capacity ? probe(map, key, subkey)->value : (union map_value){0};
}

union map_value *map_slot(struct map *map, uint64_t key, uint64_t subkey)
{
    if (map->used * 10 >= map->capacity * 7)
        rehash(map);
    struct map_entry *entry = probe(map, key, subkey);
    if (entry->key != key || entry->subkey != subkey) {
        *entry = (struct map_entry){.key = key, .subkey = subkey};
        map->used++;
    }
    return &entry->value;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

struct map_entry *map_next(const struct map *map, struct map_entry *entry)
{
    for (; entry && entry < map->entries + map->capacity; entry++)
        if (entry->value.number)
            return entry;
    return NULL;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    uint64_t hash = size;
    for (size_t done = 0; done < size; done += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done,
               size - done < sizeof word ? size - done : sizeof word);
        hash = mix(hash ^ word) + GOLDEN_RATIO;
    }
    return hash;
}
