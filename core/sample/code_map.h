// Which code lies at which address of one address space.
#pragma once

#include "symbols/modules.h"

struct code_range {
    remote_address start, end;
    struct place place; // of `start`
    dev_t device;
    ino_t inode;
    uint64_t offset;
};

// Empty when zeroed.
struct code_map {
    VEC(struct code_range) ranges; // in address order
};

// Adds an executable mapping of process `pid` in place of whatever it overlaps.
void code_map_add(struct code_map *map, struct modules *modules, pid_t pid,
                  const struct mapping *mapping);
// Adds what /proc says is mapped now.
void code_map_refresh(struct code_map *map, struct modules *modules, pid_t pid);
void code_map_copy(struct code_map *to, const struct code_map *from);
void code_map_free(struct code_map *map);

// The module is NULL if no code is known there.
struct place code_map_find(const struct code_map *map, remote_address address);
