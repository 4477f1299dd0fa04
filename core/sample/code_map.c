// Unmapping is never recorded: nothing runs in a dead range, and new code replaces it.
#include "sample/code_map.h"

#include <string.h>
#include <sys/mman.h>

// The index of the first range that ends after `address`.
static size_t first_after(const struct code_map *map, remote_address address)
{
    size_t low = 0;
    for (size_t high = map->ranges.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map->ranges.items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const struct code_range *range_at(const struct code_map *map, remote_address address)
{
    size_t index = first_after(map, address);
    bool found = index < map->ranges.count && map->ranges.items[index].start <= address;
    return found ? &map->ranges.items[index] : NULL;
}

static bool already_has(const struct code_map *map, const struct mapping *mapping)
{
    const struct code_range *range = range_at(map, mapping->start);
    return range && range->end >= mapping->end && range->device == mapping->device &&
           range->inode == mapping->inode &&
           (!range->inode || range->offset - range->start == mapping->offset - mapping->start);
}

static struct code_range part_of(struct code_range range, remote_address start, remote_address end)
{
    range.place.address += start - range.start;
    range.offset += start - range.start;
    range.start = start;
    range.end = end;
    return range;
}

static void insert(struct code_map *map, struct code_range added)
{
    size_t first = first_after(map, added.start);
    size_t last = first_after(map, added.end);
    struct code_range pieces[2];
    size_t count = 0;
    const struct code_range *before = range_at(map, added.start);
    if (before && before->start < added.start)
        pieces[count++] = part_of(*before, before->start, added.start);
    pieces[count++] = added;
    const struct code_range *after = range_at(map, added.end);
    if (after)
        map->ranges.items[last] = part_of(*after, added.end, after->end);

    size_t kept = map->ranges.count - last;
    VEC_RESERVE(&map->ranges, first + count + kept);
    memmove(map->ranges.items + first + count, map->ranges.items + last, kept * sizeof added);
    memcpy(map->ranges.items + first, pieces, count * sizeof added);
    map->ranges.count = first + count + kept;
}

void code_map_add(struct code_map *map, struct modules *modules, pid_t pid,
                  const struct mapping *mapping)
{
    insert(map, (struct code_range){.start = mapping->start,
                                    .end = mapping->end,
                                    .place = modules_locate(modules, pid, mapping),
                                    .device = mapping->device,
                                    .inode = mapping->inode,
                                    .offset = mapping->offset});
}

void code_map_refresh(struct code_map *map, struct modules *modules, pid_t pid)
{
    mapping_list mappings = {0};
    mappings_read(&mappings, pid);
    VEC_EACH (mapping, &mappings)
        if ((mapping->protection & PROT_EXEC) && !already_has(map, mapping))
            code_map_add(map, modules, pid, mapping);
    mappings_free(&mappings);
}

void code_map_copy(struct code_map *to, const struct code_map *from)
{
    to->ranges.count = 0;
    VEC_EACH (range, &from->ranges)
        VEC_PUSH(&to->ranges, *range);
}

void code_map_free(struct code_map *map)
{
    VEC_FREE(&map->ranges);
}

struct place code_map_find(const struct code_map *map, remote_address address)
{
    const struct code_range *range = range_at(map, address);
    if (!range)
        return (struct place){0};
    return (struct place){range->place.module, range->place.address + (address - range->start)};
}
