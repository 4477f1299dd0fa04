// The executable memory of one address space, as far as it has been seen to run.
#pragma once

#include "count/spans.h"

// One executable mapping. It stands until the program unmaps it or, as a rule, changes its
// protection.
struct region {
    remote_address start, end;
    struct place place; // of `start`
    bool changeable;    // its bytes can change with no system call to tell
    bool from_file;

    uint8_t *copy; // of the original bytes, read a chunk at a time
    uint8_t *chunk_states;
    void *data; // the engine's
};

struct code {
    struct spans *spans;
    struct modules *modules;
    VEC(struct region *) regions;
    unsigned flips; // how often generated code has lost its right to run, to be rewritten
};

// The region that holds an address, or NULL if nothing executable is there.
struct region *code_region_at(struct code *code, struct thread *thread, remote_address address);
// The same, without asking the kernel.
struct region *code_known_region(const struct code *code, remote_address address);

// The span that starts at this address of the region now, or NULL if it cannot be read.
struct span *code_span_at(struct code *code, struct thread *thread, struct region *region,
                          remote_address address);

struct found_code {
    struct region *region;
    struct span *span; // NULL where a thread would fault
};

// The two together.
struct found_code code_find(struct code *code, struct thread *thread, remote_address address);

static inline bool region_holds(const struct region *region, remote_address address)
{
    return address >= region->start && address < region->end;
}

static inline struct place region_place(const struct region *region, remote_address address)
{
    return (struct place){region->place.module, region->place.address + (address - region->start)};
}

// Decoding all of a JIT's code again after each change would take far longer than checking it.
static inline bool code_is_flipped_often(const struct code *code)
{
    enum { OFTEN = 16 };
    return code->flips >= OFTEN;
}

// Takes one region that overlaps the range out of `code`, or returns NULL. The caller frees it.
struct region *code_take_region(struct code *code, remote_address start, remote_address end);
void region_free(struct region *region);

void code_free(struct code *code);
