// From a thread's registers and stack memory to its chain of calls.
#pragma once

#include "sample/code_map.h"
#include "sample/sites.h"

struct stack_frame {
    struct site *site;
    remote_address sp;
    remote_address return_slot; // where the address of this frame was saved, or 0
    uint64_t saved_return;      // what was there
};

typedef VEC(struct stack_frame) call_stack; // innermost first

enum unwound {
    UNWOUND_A_FRAME,
    UNWOUND_ALL,
    UNWOUND_TO_EDGE,    // the next frame is beyond the memory at hand
    UNWOUND_TO_UNKNOWN, // the next frame is in no known code
    UNWOUND_TO_NONSENSE,
};

// A walk that can go on with other memory after it has stopped.
struct unwinder {
    struct sites *sites;
    const struct code_map *code;
    call_stack *stack;
    struct frame_registers registers; // of the stack's last frame
    bool sp_is_vague;                 // the stack pointer among them is only a lower bound
    remote_address site_address;      // likewise
};

// Starts the stack afresh, with the frame of the registers. Fails if the PC is in no known code.
bool unwind_start(struct unwinder *unwinder, const struct frame_registers *registers);
enum unwound unwind_step(struct unwinder *unwinder, struct stack_memory *memory);
enum unwound unwind_rest(struct unwinder *unwinder, struct stack_memory *memory);
