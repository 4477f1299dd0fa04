// What stub_runtime.c, which runs in the program, shares with the tracer.
#pragma once

#include "arch/detour.h"

// The start of each thread's memory. The clients' parts follow.
struct thread_header {
    uint64_t self;
    struct stub_frame *innermost; // wrapped call
};

// The table of threads is probed linearly. An entry keeps its key when its thread ends.
struct thread_entry {
    _Atomic uint64_t key; // plus one
    _Atomic uint64_t memory;
};

enum { THREAD_TABLE_BITS = 16, THREAD_TABLE_SIZE = 1 << THREAD_TABLE_BITS };

STUB_INLINE size_t thread_table_start(uint64_t key)
{
    return key * DIRECTORY_MULTIPLIER >> (64 - THREAD_TABLE_BITS);
}

// Has the tracer add the thread to the table. Returns its memory, or NULL if the tracer has left.
STUB_EXTERN void *stub_introduce(uint64_t key);

// For the routines.
STUB_EXTERN void stub_run_redirected(struct stub_frame *frame, const struct detour *detour);
STUB_EXTERN void stub_run_before(struct stub_frame *frame, const struct detour *detour);
STUB_EXTERN void stub_run_after(struct stub_frame *frame, const struct detour *detour);
STUB_EXTERN void stub_do_nothing(void);
STUB_EXTERN int stub_personality(int version, int actions);

// Follows libgcc's _Unwind_Find_FDE.
STUB_EXTERN stub_function stub_find_unwind_entry;
