// A unit is what one translation copies: the part of a function that direct branches can reach.
#pragma once

#include "count/inline/cache.h"

struct unit {
    struct client client;
    struct arena *arena;
    struct region *region;
    VEC(struct block *) blocks; // in the order of their layout; the entry is first
    size_t bytes;               // of the program's code in them
};

// Finds the new blocks, from `entry` on. There are none if no code is there.
void unit_discover(struct unit *unit, remote_address entry);

// Emits them. `pad` is a link to the first, whose pad has just been emitted, or NULL.
void unit_emit(struct unit *unit, struct link *pad);

// The live block at an address, or NULL if there is none or its code has changed.
struct block *current_block(struct client client, remote_address address);
