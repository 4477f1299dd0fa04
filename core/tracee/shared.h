// Memory that the tracer shares with one address space of the program.
#pragma once

#include "tracee/tracee.h"

// The next page to hand out, as each side has it mapped.
struct zone {
    uint8_t *local;
    remote_address remote;
    uint64_t left;
};

struct piece {
    uint8_t *local;
    remote_address remote;
    size_t size;
};

struct shared {
    struct zone code; // the program can read and execute it, and the tracer can write it
    struct zone data;
    VEC(struct piece) pieces;
};

// Returns what the machine refused, or NULL. A child of fork inherits none of this memory.
const char *shared_open(struct shared *shared, struct thread *thread);
void shared_close(struct shared *shared);

enum { ANYWHERE = 0 };

// Maps fresh memory into both, at `address` in the program. `local` is NULL on failure.
struct piece shared_map(struct shared *shared, struct zone *zone, struct thread *thread,
                        size_t size, remote_address address);
