// Pairs up one thread's markers of one name, so that only the outermost pair makes a pass. An
// exception or a longjmp can skip an END, which the stack pointer shows. Stubs use this too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Closed when zeroed.
struct nesting {
    bool open;
    uint32_t sp, site;      // of the outermost BEGIN
    uint32_t deeper, level; // open pairs in its callees, and in its own frame
};

// Stack pointers are cut to their low halves.
static inline __attribute__((always_inline)) int32_t height_above(uint32_t sp, uint32_t other)
{
    return (int32_t)(sp - other);
}

// Returns whether a pass begins. One that was open has then been abandoned.
static inline __attribute__((always_inline)) bool nesting_begin(struct nesting *nesting,
                                                                uint32_t sp, uint32_t site)
{
    if (nesting->open && height_above(sp, nesting->sp) < 0) {
        nesting->deeper++;
        return false;
    }
    bool inlined = nesting->open && sp == nesting->sp && site != nesting->site;
    nesting->deeper = 0;
    nesting->level = inlined ? nesting->level + 1 : 0;
    nesting->site = inlined ? nesting->site : site;
    nesting->sp = sp;
    nesting->open = true;
    return !inlined;
}

// Returns whether a pass ends.
static inline __attribute__((always_inline)) bool nesting_end(struct nesting *nesting, uint32_t sp)
{
    if (!nesting->open)
        return false;
    if (nesting->deeper && height_above(sp, nesting->sp) < 0) {
        nesting->deeper--;
        return false;
    }
    nesting->deeper = 0;
    nesting->open = nesting->level > 0;
    nesting->level -= nesting->open;
    return !nesting->open;
}
