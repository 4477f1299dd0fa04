// What runs in the program to measure calls, and the memory that it shares with the tracer.
//
// Times are in ticks of a clock that stands still while the thread is in luacpi's hands.
#pragma once

#include "probe/stub.h"

enum { ENTRY_LIMIT = 4096, NO_ENTRY = ENTRY_LIMIT };

struct call_clocks {
    uint64_t elapsed, lock_wait, lock_hold;
};

struct call_memory {
    uint64_t stolen;      // ticks spent in stops
    uint64_t detours;     // taken, each of which costs `detour_cost`
    uint64_t detour_cost; // in 256ths of a tick
    uint64_t stopped_at;  // by the plain clock

    uint64_t locks, locked_at; // how many it holds, and since when any
    uint64_t lock_wait, lock_hold;

    uint64_t serial; // from the tracer, and back; 0 for a call that is not recorded

    // Empty functions, by which `call_begin` measures the probes.
    uint64_t redirected, wrapped;
    uint64_t wrapper_cost; // the part of it that lies between the two readings of the clock

    uint64_t passes[ENTRY_LIMIT + 1]; // calls to let go by
};

enum lock_action { LOCK_TAKES, LOCK_TRIES, LOCK_RELEASES, LOCK_SUSPENDS };

STUB_EXTERN stub_function call_count_down;      // its argument is the entry
STUB_EXTERN stub_function call_begin, call_end; // their argument is true for the empty function
STUB_EXTERN stub_function lock_begin, lock_end; // their argument is a `lock_action`

STUB_INLINE struct call_clocks call_clocks_at(const struct call_memory *memory, uint64_t ticks)
{
    uint64_t now = ticks - memory->stolen - (memory->detours * memory->detour_cost >> 8);
    return (struct call_clocks){now, memory->lock_wait,
                                memory->lock_hold + (memory->locks ? now - memory->locked_at : 0)};
}
