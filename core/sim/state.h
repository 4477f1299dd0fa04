// What the parts of the simulator share.
//
// Passages carry the counts of one thread at a time, the mounted one, so that following a run
// takes no look-up.
#pragma once

#include "sim/hierarchy.h"
#include "sim/predictor.h"
#include "sim/sim.h"

// `struct cache_counts` by module and address.
struct results {
    struct map by_place;
    struct pool pool;
};

// A line of code that has missed in L1I, and has yet to take its place among the misses of data.
struct code_miss {
    struct passage *passage;
    uint16_t fetch, run;
    uint32_t word; // of the batch: the passage's first, and then the first after the fetch
};

struct sim {
    struct geometry geometry;
    struct profile *profile;
    struct lower_level ll;
    struct sim_thread *mounted;
    VEC(struct passage *) active; // those with counts of the mounted thread
    uint64_t tallied;             // runs, since it was mounted
    VEC(struct code_miss) code_misses;
    struct results pooled; // of the threads that the table had no room to keep apart
    int64_t unknown_accesses;
};

struct sim_thread {
    struct hierarchy hierarchy;
    struct predictor predictor;

    uint32_t last; // the passage whose branch has yet to be predicted
    uint64_t thread_base;
    bool counting;
    struct cache_counts discarded;
    struct sim *sim;
    struct passages *passages;
    struct results results;
};

// results.c

// The thread's counts for the instruction at this offset.
struct cache_counts *counts_at(struct sim_thread *thread, const struct passage *passage,
                               uint32_t offset);
// Makes the thread, or none, the mounted one.
void results_mount(struct sim *sim, struct sim_thread *thread);
// Readies a passage for the mounted thread.
void results_activate(struct sim_thread *thread, struct passage *passage);
// Counts `runs` of an operand, unless the number of its accesses varies.
void results_add_runs(struct cache_counts *counts, const struct access *access, int64_t runs);

static inline void count_accesses(struct cache_counts *counts, const struct access *access,
                                  int64_t number)
{
    *(access->writes ? &counts->writes : &counts->reads) += number;
}

// phrases.c

// Brings the times of the thread's lines of code up to date.
void phrases_cool(struct sim_thread *thread);
// Moves what its phrases have counted to the tallies of their passages.
void phrases_collect(struct sim_thread *thread);

// Comes before each line of code is replaced.
static inline void phrases_disturb(struct sim_thread *thread)
{
    if (RARELY(thread->passages->book.warm.count))
        phrases_cool(thread);
    thread->passages->book.disturbed = thread->hierarchy.l1i.clock;
}

// unusual.c

// Simulates the operands of an instruction that is fed registers, given the first and its words.
void follow_raw(struct sim_thread *thread, const struct operand *operand, const uint64_t *words);
