#include "symbols/perf_map.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "symbols/addresses.h"
#include "symbols/elf_file.h"

enum { LONGEST_JOINED_NAME = 200 };

static void add_line(struct perf_map *map, char *line)
{
    char *after_start, *name;
    uint64_t start = strtoull(line, &after_start, 16), size = strtoull(after_start, &name, 16);
    size_t gap = strspn(name, " \t");
    name += gap;
    name[strcspn(name, "\r\n")] = '\0';
    if (!gap || !*name || !size || start > INT64_MAX || size > INT64_MAX - start)
        return;
    uint64_t key = hash_bytes(name, strlen(name)) + size;
    uint64_t serial = map_slot(&map->serials, key, 0)->number++;
    VEC_PUSH(&map->entries,
             (struct named_code){start, start + size, format_text("%s", name), key, serial, false});
}

void perf_map_read(struct perf_map *map, pid_t pid, int64_t since_ns)
{
    char *path = format_text("/tmp/perf-%d.map", pid), *line = NULL;
    struct stat status;
    int descriptor = open_regular_file(path, &status);
    free(path);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file)
        return;
    // Process IDs come round again, above all in containers, and nobody deletes these files.
    if (timespec_ns(status.st_mtim) >= since_ns && (status.st_uid == geteuid() || !status.st_uid))
        for (size_t room = 0; getline(&line, &room, file) > 0;)
            add_line(map, line);
    free(line);
    fclose(file);
}

// The file does not say when an address changed hands, so neither name can be preferred.
static void absorb(struct named_code *kept, struct named_code *other)
{
    if (strcmp(kept->name, other->name) != 0) {
        bool listed = kept->ambiguous &&
                      (strlen(kept->name) > LONGEST_JOINED_NAME || strstr(kept->name, other->name));
        char *joined = listed ? kept->name : format_text("%s or %s", kept->name, other->name);
        if (!listed)
            free(kept->name);
        kept->name = joined;
        kept->ambiguous = true;
    }
    kept->ambiguous |= kept->start != other->start || kept->end != other->end;
    kept->end = higher_of(kept->end, other->end);
    free(other->name);
}

void perf_map_finish(struct perf_map *map)
{
    SORT_BY_ADDRESS(&map->entries);
    struct named_code *entries = map->entries.items;
    size_t kept = 0;
    VEC_EACH (entry, &map->entries) {
        if (kept && entry->start < entries[kept - 1].end)
            absorb(&entries[kept - 1], entry);
        else
            entries[kept++] = *entry;
    }
    map->entries.count = kept;
    VEC_EACH (entry, &map->entries)
        if (!entry->ambiguous)
            map_slot(&map->by_key, entry->key, entry->serial)->pointer = entry;
}

void perf_map_free(struct perf_map *map)
{
    VEC_EACH (entry, &map->entries)
        free(entry->name);
    VEC_FREE(&map->entries);
    map_free(&map->serials);
    map_free(&map->by_key);
}

const struct named_code *perf_map_at(const struct perf_map *map, uint64_t address)
{
    size_t count = COUNT_UP_TO(&map->entries, address);
    return count && address < map->entries.items[count - 1].end ? &map->entries.items[count - 1]
                                                                : NULL;
}

const struct named_code *perf_map_counterpart(const struct perf_map *map,
                                              const struct named_code *foreign)
{
    return foreign->ambiguous ? NULL : map_get(&map->by_key, foreign->key, foreign->serial).pointer;
}
