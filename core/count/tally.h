// What the engines have counted, until it goes into the profile.
#pragma once

#include "count/spans.h"

struct edge {
    struct place from, to;
    int64_t count;
    struct edge *next; // with the same two addresses, in other modules
    row_id row;
};

struct thread_span {
    row_id thread;
    struct span *span;
    int64_t count;
};

struct counted_span {
    row_id module;
    uint64_t address;
    struct span *span;
};

struct tally {
    struct spans spans;
    struct pool pool;
    struct map edges_by_addresses;
    VEC(struct edge *) edges;
    VEC(struct counted_span) counted_spans;
    VEC(struct thread_span) thread_spans;
    size_t threads;
};

// One thread's arrivals at each span.
struct thread_tally {
    struct map arrivals;
};

static inline void tally_arrivals(struct thread_tally *thread, struct span *span, int64_t count)
{
    map_slot(&thread->arrivals, (uintptr_t)span, 0)->number += count;
}

// The edge from the last instruction of a span.
struct edge *tally_edge(struct tally *tally, const struct span *from, struct place to);

int64_t thread_tally_executed(const struct thread_tally *thread);

// Adds a thread that has ended to the whole.
void tally_add_thread(struct tally *tally, struct thread_tally *thread, row_id row);

// Fills `spans`, `thread_spans` and `edges`.
void tally_save(struct tally *tally, struct profile *profile);
void tally_free(struct tally *tally);
