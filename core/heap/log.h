// What the stubs around allocators share with the tracer.
//
// Each thread has a ring of records, numbered in one sequence for its address space. A block's end
// is logged before the allocator gets it back, and its start after the allocator has given it out.
// So in that sequence no two blocks ever have the same address.
#pragma once

#include <stdalign.h>
#include <stddef.h>

#include "base/hash.h"
#include "heap/allocators.h"
#include "heap/figures.h"

enum record_kind {
    RECORD_ALLOCATE,
    RECORD_FREE,
    RECORD_LIFT,     // realloc has the block: the thread's next RECORD_ALLOCATE replaces it
    RECORD_PUT_BACK, // realloc failed
};

struct record {
    uint64_t sequence : 56;
    uint64_t kind : 7;
    uint64_t brings_stack : 1; // the ring of stacks has this one next
    uint64_t time;             // by stub_clock
    uint64_t address, size;
    uint64_t stack; // a hash, or OUTSIDE
};

enum {
    OUTSIDE = 0,
    DEPTH_LIMIT = 128,
    RECORD_RING = 1 << 15,
    STACK_RING = 1 << 16, // words
    KNOWN_STACKS = 1 << 15,
    RECENT_STEPS = 1 << 11,
    STEP_TABLE_BITS = 18,
    STEP_TABLE_SIZE = 1 << STEP_TABLE_BITS,
};

struct walked_frame {
    uint64_t return_address, sp;
    uint64_t slot;        // where the return address was read
    uint64_t fp, fp_slot; // 0 if the frame's step does not use it; where it was read, if anywhere
    uint64_t hash;        // of the stack out from here
};

// A thread's last stack. In the ring it is twice the depth, plus one if it is truncated, and then
// the return addresses.
struct logged_stack {
    uint32_t depth;
    bool truncated;
    bool is_reusable; // its frames have all their fields, and reach as far as they can
    struct walked_frame frames[DEPTH_LIMIT]; // outermost first
};

enum step_kind {
    STEP_ASK, // the tracer has to unwind
    STEP_FROM_SP,
    STEP_FROM_FP,
    STEP_REALIGNED, // the caller's stack pointer is saved near the frame pointer
    STEP_OUTERMOST,
    STEP_NO_FURTHER,
    STEP_NO_CODE,
};

// From the frame that a call returns to, to its caller's. Offsets are as in the unwind tables.
struct step {
    int32_t cfa, return_slot;
    int32_t fp_slot; // 0 if the frame pointer is unchanged
    uint32_t kind;
};

struct step_entry {
    _Atomic uint64_t return_address; // 0 if it is vacant
    struct step step;
};

// An address space's. The tracer adds steps as they are first needed, by linear probing.
struct space_log {
    _Atomic uint64_t sequence;
    alignas(64) uint64_t salt; // of hashes: it changes when addresses get a new meaning
    bool has_threads;
    struct step_entry steps[STEP_TABLE_SIZE];
};

STUB_INLINE size_t step_table_start(uint64_t return_address)
{
    return return_address * GOLDEN_RATIO >> (64 - STEP_TABLE_BITS);
}

struct thread_log {
    struct heap_thread_state state;
    struct space_log *space; // the program's address; NULL if only figures are kept

    // The outermost allocator that is running. What it calls is its own affair.
    uint64_t open_sp; // 0 if there is none
    enum allocator open_allocator;
    uint64_t open_block;
    uint64_t inner_block, inner_size; // its last own allocation

    // For stub_ask, which also empties the rings.
    struct {
        uint64_t return_address, sp, fp; // of the stack that is wanted, or zeros
        uint64_t missing;                // the return address that had no step
    } question;
    struct logged_stack stack;
    struct walked_frame walked[DEPTH_LIMIT]; // innermost first, on their way to `stack`

    uint64_t records_limit, stacks_written; // the limit spares reading the tracer's cache line
    alignas(64) _Atomic uint64_t records_written;
    alignas(64) _Atomic uint64_t records_read, stacks_read;
    alignas(64) struct record records[RECORD_RING];
    uint64_t recent_salt;
    struct step_entry recent_steps[RECENT_STEPS]; // the whole table misses the caches
    uint64_t stacks[STACK_RING];
    uint64_t known_stacks[KNOWN_STACKS]; // hashes that the tracer has been told of
};

// Puts `count` walked frames on the `kept` outermost ones of the last stack.
STUB_EXTERN void heap_set_stack(struct thread_log *log, uint64_t salt, uint32_t kept,
                                uint32_t count, bool truncated);

// The argument is an `enum allocator`.
STUB_EXTERN stub_function heap_before, heap_after;

// The same, for the tracer to call at breakpoints on a thread's behalf. It empties the rings first,
// and before `heap_leave` it reads `block`, which is 0 after a failure, and supplies the stack.
STUB_EXTERN void heap_enter(struct thread_log *log, struct space_log *space,
                            struct stub_frame *frame, enum allocator allocator);
STUB_EXTERN void heap_leave(struct thread_log *log, struct space_log *space,
                            const struct stub_frame *frame, enum allocator allocator,
                            uint64_t block, bool has_stack);

STUB_INLINE bool is_outermost(const struct stub_frame *frame)
{
    return frame->notes[0];
}

STUB_INLINE bool wants_stack(const struct thread_log *log, const struct stub_frame *frame)
{
    return is_outermost(frame) && !log->state.outside;
}

STUB_INLINE void ask_for_stack(struct thread_log *log, const struct stub_frame *frame)
{
    log->question.return_address = frame->return_address;
    log->question.sp = frame->sp;
    log->question.fp = frame->fp;
}
