// What the files of this folder share in the tracer.
#pragma once

#include "heap/blocks.h"
#include "heap/heap.h"
#include "heap/ledger.h"
#include "heap/log.h"
#include "probe/stub_clock.h"
#include "sample/unwind.h"

struct heap_thread {
    struct heap_space *space;
    row_id row;
    struct thread_log *log;
    bool owns_log;          // it is not shared with the program
    uint64_t records_taken; // of those that are being merged
    struct map accounts;    // by the hash of a stack
    uint64_t last_block;    // that it allocated
    struct block lifted;    // by realloc
    enum fate lifted_fate;
};

struct pending {
    struct heap_thread *thread; // NULL where a record is missing from the sequence
    const struct record *record;
};

struct heap_space {
    VEC(struct heap_thread *) threads;
    struct space_log *log;
    remote_address remote_log; // 0 if it is not shared with the program
    VEC(uint32_t) steps;       // the entries of its table that are taken
    struct map taught;         // modules, with their biases
    struct code_map code;
    bool has_new_code; // that the map lacks
    struct blocks blocks;
    bool has_allocator, is_read_only;

    uint64_t merged; // the sequence number up to which records have been
    VEC(struct pending) pending;
    size_t next_pending;
};

struct allocator_hook {
    struct hook hook;
    enum allocator allocator;
};

struct heap {
    struct probe_client client;
    struct modules *modules;
    struct profile *profile; // NULL if only figures are kept
    row_id run;
    struct instant start;
    bool measured;
    struct allocator_hook hooks[ALLOCATOR_FREE + 1];

    VEC(struct heap_space *) spaces;
    uint64_t salts;
    struct ledger ledger;
    struct map accounts; // by thread and frame
    struct map frames;   // by caller and module, and address
    struct map noted;    // texts
    struct map lessons;  // by module: the steps that it has needed
    struct sites sites;
    call_stack stack;
};

static inline struct heap_thread *heap_thread_of(struct heap *heap, struct thread *thread)
{
    return *probe_thread_data(&heap->client, thread);
}

// watch.c: probes on allocators.

void watch_image(struct heap *heap, struct thread *thread, const struct image *image);

// merge.c: from the rings to the ledger. Returns how many records there were.

size_t merge_logs(struct heap *heap);

// stacks.c

// Fills the log's stack from its question, and supplies the steps that the stubs lacked.
void stacks_answer(struct heap *heap, struct thread *thread);
void stacks_forget(struct heap *heap, struct heap_space *space, const struct image *image);
// The row of `heap_frames` for the next stack in the thread's ring.
row_id stacks_read(struct heap *heap, const struct heap_thread *thread);
void stacks_skip(struct heap_thread *thread);
void stacks_free(struct heap *heap);
