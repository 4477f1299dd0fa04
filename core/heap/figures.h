// What other collectors can see of the heap, from the tracer or from their stubs.
#pragma once

#include <stdint.h>

// A thread's running totals, whether it is inside or not. `frees` counts calls that give up a
// block, realloc among them.
struct heap_figures {
    uint64_t allocations, allocated_bytes, frees;
};

// The start of each thread's memory. Another client's stubs find it at their own memory plus
// `heap_client(heap)->memory_offset` less their own `memory_offset`.
struct heap_thread_state {
    struct heap_figures figures;
    uint64_t outside; // while it is nonzero, the thread's allocations stay out of the profile
};
