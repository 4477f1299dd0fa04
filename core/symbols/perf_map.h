// The names that a JIT gives its code in /tmp/perf-PID.map, in lines of "START SIZE NAME".
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/map.h"
#include "base/memory.h"

struct named_code {
    uint64_t start, end;
    char *name;
    uint64_t key, serial; // a hash of the name and size, and how many such came before
    bool ambiguous;       // several names claim these addresses
};

// Empty when zeroed.
struct perf_map {
    VEC(struct named_code) entries;
    struct map serials, by_key;
};

// Adds a process's file, unless it is another user's or was last written before `since_ns`.
void perf_map_read(struct perf_map *map, pid_t pid, int64_t since_ns);
// After the last file. Sorts the entries, and merges those that overlap.
void perf_map_finish(struct perf_map *map);
void perf_map_free(struct perf_map *map);

// These return NULL if there is none.
const struct named_code *perf_map_at(const struct perf_map *map, uint64_t address);
const struct named_code *perf_map_counterpart(const struct perf_map *map,
                                              const struct named_code *foreign);
