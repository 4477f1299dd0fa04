// A detour leads from the program's own code to stubs (probe/stub.h) and back. It consists of a
// `struct detour`, the code of a template, and the instructions that the jump to it displaced.
// Assembly includes this too.
#pragma once

#define DETOUR_ROUTINE 0
#define DETOUR_DISPLACED 8
#define DETOUR_STACK_BYTES 16
#define DETOUR_SIZE 64

#define FRAME_ARGUMENTS 0
#define FRAME_RESULT 48
#define FRAME_RETURN_ADDRESS 56
#define FRAME_STOPS 80
#define FRAME_SIZE 128 // a multiple of 16, for the stack

#ifndef __ASSEMBLER__

#include "arch/emit.h"
#include "probe/stub.h"

// Addresses are the program's.
struct detour {
    uint64_t routine, displaced;
    uint64_t stack_bytes; // of arguments, which a wrapper copies; a multiple of 16
    uint64_t before, after, argument, memory_offset;
    uint64_t unlisted; // a longjmp may well leave its frames, so nothing must point at them
};

_Static_assert(sizeof(struct detour) == DETOUR_SIZE &&
                   offsetof(struct detour, displaced) == DETOUR_DISPLACED,
               "detour");
_Static_assert(sizeof(struct stub_frame) <= FRAME_SIZE &&
                   offsetof(struct stub_frame, result) == FRAME_RESULT &&
                   offsetof(struct stub_frame, return_address) == FRAME_RETURN_ADDRESS &&
                   offsetof(struct stub_frame, stops) == FRAME_STOPS,
               "frame");

// Labels in detour_routines.S. A template follows a `struct detour`; its routine is among the
// stubs.
extern const uint8_t redirect_template[], redirect_trap[], redirect_template_end[];
extern const uint8_t wrap_template[], wrap_template_end[];
extern STUB_EXTERN const uint8_t redirect_routine[], wrap_routine[], wrap_call[], wrap_return[],
    wrap_unwind_entry[], stub_ask_trap[], stub_introduce_trap[];
// In the program's copy: the address of its table of threads, or 0 to turn all stubs off.
extern STUB_EXTERN const volatile uint64_t stub_thread_table;

extern const uint64_t detour_reach; // how far from the program's code one may be

// Writes the jump that replaces the code at `entry`.
void detour_emit_patch(struct emitter *emitter, const uint8_t *entry, remote_address target);
// Whether an instruction keeps its meaning under detour_emit_copy or, for a branch, emit_branch.
bool detour_can_move(const struct emitter *emitter, struct original instruction);
// Unlike emit_copy, it needs no lane.
void detour_emit_copy(struct emitter *emitter, struct original instruction);

// Tells stub_thread_memory of the thread's memory, where it does not use the table.
void detour_bind_thread(struct thread *thread, remote_address memory);

// As at a function's first instruction.
struct stub_frame detour_frame(struct thread *thread);

#endif
