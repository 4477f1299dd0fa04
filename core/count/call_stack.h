// A shadow of a thread's call stack. An engine reports each call, return and jump between
// functions, with the thread's running count of instructions, and this adds up the totals.
#pragma once

#include "count/totals.h"

struct call_stack;

// Copied code writes these, so the layout is fixed.
struct transfer {
    uint64_t executed; // the transfer included, less the biases of all records so far
    uint32_t sp;       // the low half, once the transfer is complete
    uint32_t number;
};

// `parent` is that of the thread that forked this one, or NULL.
struct call_stack *call_stack_new(struct totals *totals, struct call_stack *parent);
void call_stack_follow(struct call_stack *stack, const struct transfer *transfers, size_t count);
// Returns the biases that have built up, and starts afresh.
int64_t call_stack_take_bias(struct call_stack *stack);

void call_stack_enter_handler(struct call_stack *stack, int64_t executed, remote_address sp);
void call_stack_leave_handler(struct call_stack *stack, int64_t executed);

// Closes the calls that are still open, and frees the stack.
void call_stack_finish(struct call_stack *stack, int64_t executed);
