// Frames are matched to returns by the stack pointer, so whatever abandons frames (longjmp, an
// exception, a switch of stacks) is noticed at the jump or return that lands further out.
#include "count/call_stack.h"

#include "region/nesting.h"

enum { NEAR = 1024, LONG_CHAIN = 8 };

enum frame_kind {
    FRAME_CALL,
    FRAME_TAIL,   // a jump to another function; it ends with the call beneath it
    FRAME_SIGNAL, // beneath the call of a handler
    FRAME_SWITCH, // beneath the frames of another stack: a coroutine's
};

struct frame {
    struct function *caller;
    struct call *call;           // NULL for a frame that no instruction made
    struct total *total, *outer; // `total` is NULL where the call is already open further out
    uint32_t sp;                 // as it will be after the return
    enum frame_kind kind;
};

typedef VEC(struct frame) frame_list;

struct call_stack {
    struct totals *totals;
    frame_list frames;    // the first is a FRAME_SWITCH that is never popped
    struct map suspended; // frame lists of coroutines, by the stack pointer that resumes them
    struct function *current;
    uint64_t executed;
    int64_t bias;
};

// Holds only for addresses on one stack.
static bool is_below(uint32_t sp, uint32_t other)
{
    return height_above(sp, other) < 0;
}

// A row that knows its outer one is added to that at the end.
static inline void close_total(const struct frame *frame)
{
    struct total *total = frame->total;
    frame->caller->open = frame->outer;
    frame->call->open = false;
    if (total->outer != frame->outer) {
        frame->outer->own += total->own - total->own_passed_on;
        total->own_passed_on = total->own;
    }
}

static inline void open_total(const struct frame *frame)
{
    frame->caller->open = frame->total;
    frame->call->open = true;
}

static void mount(struct call_stack *stack)
{
    struct call_stack *mounted = stack->totals->mounted;
    if (mounted == stack)
        return;
    for (size_t index = mounted ? mounted->frames.count : 0; index-- > 0;)
        if (mounted->frames.items[index].total)
            close_total(&mounted->frames.items[index]);
    VEC_EACH (frame, &stack->frames)
        if (frame->total)
            open_total(frame);
    stack->totals->mounted = stack;
}

static void advance(struct call_stack *stack, uint64_t executed)
{
    stack->current->open->own += executed - stack->executed;
    stack->executed = executed;
}

// Given a frame's caller and call, starts to add up what runs beneath it.
static inline void begin(struct totals *totals, struct frame *frame, uint64_t executed)
{
    struct call *call = frame->call;
    frame->total = NULL;
    if (!call || call->open)
        return;
    frame->outer = frame->caller->open;
    if (call->recent->outer != frame->outer)
        call->recent = totals_row(totals, frame->outer, call);
    frame->total = call->recent;
    frame->total->beneath -= executed;
    open_total(frame);
}

static inline void end(const struct frame *frame, uint64_t executed)
{
    if (!frame->total)
        return;
    frame->total->beneath += executed;
    close_total(frame);
}

static void push(struct call_stack *stack, enum frame_kind kind, struct call *call, uint32_t sp)
{
    VEC_PUSH(&stack->frames,
             (struct frame){.caller = stack->current, .call = call, .sp = sp, .kind = kind});
    begin(stack->totals, &VEC_LAST(&stack->frames), stack->executed);
    stack->current = call ? call->callee : totals_nowhere(stack->totals);
}

static void pop(struct call_stack *stack)
{
    const struct frame *frame = &VEC_POP(&stack->frames);
    stack->current = frame->caller;
    end(frame, stack->executed);
}

static void reopen(struct call_stack *stack, const struct frame *frames, size_t count)
{
    for (const struct frame *frame = frames; frame < frames + count; frame++) {
        stack->current = frame->caller;
        push(stack, frame->kind, frame->call, frame->sp);
    }
}

static void free_frames(frame_list *frames)
{
    if (frames)
        free(frames->items);
    free(frames);
}

static void suspend(struct call_stack *stack, size_t first, size_t limit)
{
    if (first == limit)
        return;
    frame_list *frames = NEW(frame_list);
    for (size_t index = first; index < limit; index++)
        VEC_PUSH(frames, stack->frames.items[index]);
    union map_value *slot = map_slot(&stack->suspended, VEC_LAST(frames).sp, 0);
    free_frames(slot->pointer);
    slot->pointer = frames;
}

// Pops all but `kept` frames. Those of other stacks may be wanted again.
static void unwind(struct call_stack *stack, size_t kept)
{
    for (size_t limit = stack->frames.count; stack->frames.count > kept; pop(stack)) {
        if (VEC_LAST(&stack->frames).kind == FRAME_SWITCH) {
            suspend(stack, stack->frames.count, limit);
            limit = stack->frames.count - 1;
        }
    }
}

static bool return_to_open_call(struct call_stack *stack, uint32_t sp)
{
    for (size_t index = stack->frames.count - 1; index > 0; index--) {
        if (stack->frames.items[index].sp == sp && stack->frames.items[index].kind == FRAME_CALL) {
            unwind(stack, index);
            return true;
        }
    }
    return false;
}

static void mark_switch(struct call_stack *stack)
{
    if (VEC_LAST(&stack->frames).kind != FRAME_SWITCH)
        push(stack, FRAME_SWITCH, NULL, VEC_LAST(&stack->frames).sp);
}

static bool return_to_suspended_call(struct call_stack *stack, uint32_t sp)
{
    frame_list *frames = map_get(&stack->suspended, sp, 0).pointer;
    if (!frames)
        return false;
    map_slot(&stack->suspended, sp, 0)->pointer = NULL;
    mark_switch(stack);
    reopen(stack, frames->items, frames->count);
    free_frames(frames);
    return return_to_open_call(stack, sp);
}

// Whether the stack pointer is so little above the innermost call that it must be on that stack.
static bool has_just_left(const struct call_stack *stack, uint32_t sp)
{
    const struct frame *top = &VEC_LAST(&stack->frames);
    return (top->kind == FRAME_CALL || top->kind == FRAME_TAIL) && sp - top->sp < NEAR;
}

// For code that pops its arguments, as V8's does, or that returns by a jump within one module.
static bool drop_frames_just_left(struct call_stack *stack, uint32_t sp)
{
    size_t before = stack->frames.count;
    while (has_just_left(stack, sp))
        pop(stack);
    return stack->frames.count < before;
}

static void follow_odd_return(struct call_stack *stack, uint32_t sp)
{
    if (!drop_frames_just_left(stack, sp) && !return_to_open_call(stack, sp) &&
        !return_to_suspended_call(stack, sp))
        mark_switch(stack);
}

// A jump into the middle of a function resumes the activation whose part of the stack holds `sp`.
static bool resume_caller(struct call_stack *stack, const struct function *function, uint32_t sp)
{
    if (function->open == &function->none)
        return false;
    for (size_t index = stack->frames.count - 1; index > 0; index--) {
        const struct frame *frame = &stack->frames.items[index], *beneath = frame - 1;
        if (frame->caller != function)
            continue;
        bool inside = frame->kind == FRAME_TAIL
                          ? !is_below(frame->sp, sp)
                          : !is_below(sp, frame->sp) &&
                                (beneath->kind == FRAME_SWITCH || is_below(sp, beneath->sp));
        if (inside) {
            unwind(stack, index);
            return true;
        }
    }
    return false;
}

static bool drop_dead_frames(struct call_stack *stack, uint32_t sp)
{
    size_t kept = stack->frames.count;
    if (kept == 1 || !is_below(VEC_LAST(&stack->frames).sp, sp))
        return false;
    while (kept > 1 && !is_below(sp, stack->frames.items[kept - 1].sp))
        kept--;
    unwind(stack, kept);
    return true;
}

static void follow_jump(struct call_stack *stack, struct call *call, uint32_t sp)
{
    bool unwound =
        !call->to_entry && (resume_caller(stack, call->callee, sp) ||
                            return_to_suspended_call(stack, sp) || drop_dead_frames(stack, sp));
    // An endless chain of tail calls needs a frame only for each edge in it.
    const struct frame *top = &VEC_LAST(&stack->frames);
    bool chained = stack->frames.count > LONG_CHAIN && top[-LONG_CHAIN].sp == top->sp;
    if (!unwound && !(call->open && chained))
        push(stack, FRAME_TAIL, call, top->kind == FRAME_SWITCH ? sp + CALL_PUSHES + 1 : top->sp);
    stack->current = call->callee;
}

static void follow_return(struct call_stack *stack, uint32_t sp)
{
    while (VEC_LAST(&stack->frames).kind == FRAME_TAIL && VEC_LAST(&stack->frames).sp == sp)
        pop(stack);
    if (VEC_LAST(&stack->frames).kind == FRAME_CALL && VEC_LAST(&stack->frames).sp == sp)
        pop(stack);
    else
        follow_odd_return(stack, sp);
}

static void follow_call(struct call_stack *stack, const struct transfer_type *type, uint32_t sp)
{
    uint32_t sp_before = sp + CALL_PUSHES;
    // Where a call pushes nothing, a callee can call with the stack pointer that it was given.
    if (drop_frames_just_left(stack, sp_before - !CALL_PUSHES) && type->function)
        stack->current = type->function;
    push(stack, FRAME_CALL, type->call, sp_before);
}

static void follow_any(struct call_stack *stack, const struct transfer *transfer)
{
    const struct transfer_type *type = &stack->totals->types.items[transfer->number];
    if (type->kind == TRANSFER_UNSEEN)
        totals_work_out_type(stack->totals, transfer->number);
    if (type->function)
        stack->current = type->function;
    stack->bias += type->executed_bias;
    advance(stack, transfer->executed + stack->bias);

    uint32_t sp = transfer->sp + type->sp_bias;
    if (type->kind == TRANSFER_RETURN)
        follow_return(stack, sp);
    else if (type->kind == TRANSFER_CALL)
        follow_call(stack, type, sp);
    else
        follow_jump(stack, type->call, sp);
}

// Follows the transfers that compilers make, with its state in registers, and returns the first
// other one. There is room for a frame for each.
static const struct transfer *follow_usual(struct call_stack *stack,
                                           const struct transfer *transfer,
                                           const struct transfer *limit)
{
    const struct transfer_type *types = stack->totals->types.items;
    struct frame *top = &VEC_LAST(&stack->frames);
    struct function *current = stack->current;
    uint64_t bias = stack->bias, before = stack->executed;
    for (; transfer < limit; transfer++) {
        const struct transfer_type *type = &types[transfer->number];
        struct function *function = type->function ? type->function : current;
        uint64_t executed = transfer->executed + bias + type->executed_bias;
        uint32_t sp = transfer->sp + type->sp_bias;
        if (type->kind == TRANSFER_RETURN) {
            const struct frame *call = top - (top->kind == FRAME_TAIL);
            if (call->kind != FRAME_CALL || call->sp != sp)
                break;
            function->open->own += executed - before;
            current = call->caller;
            do
                end(top, executed);
            while (top-- != call);
        } else {
            bool calls = type->kind == TRANSFER_CALL;
            if (calls ? sp + CALL_PUSHES - !CALL_PUSHES - top->sp < NEAR
                      : type->kind != TRANSFER_JUMP || top->kind != FRAME_CALL ||
                            !type->call->to_entry)
                break;
            function->open->own += executed - before;
            top[1].sp = calls ? sp + CALL_PUSHES : top->sp;
            top++;
            top->kind = calls ? FRAME_CALL : FRAME_TAIL;
            top->caller = function;
            top->call = type->call;
            current = top->call->callee;
            begin(stack->totals, top, executed);
        }
        bias += type->executed_bias;
        before = executed;
    }
    stack->frames.count = top + 1 - stack->frames.items;
    stack->current = current;
    stack->bias = (int64_t)bias;
    stack->executed = before;
    return transfer;
}

void call_stack_follow(struct call_stack *stack, const struct transfer *transfers, size_t count)
{
    mount(stack);
    for (const struct transfer *limit = transfers + count; transfers < limit;) {
        VEC_RESERVE(&stack->frames, stack->frames.count + (limit - transfers));
        transfers = follow_usual(stack, transfers, limit);
        if (transfers < limit)
            follow_any(stack, transfers++);
    }
}

int64_t call_stack_take_bias(struct call_stack *stack)
{
    int64_t bias = stack->bias;
    stack->bias = 0;
    return bias;
}

struct call_stack *call_stack_new(struct totals *totals, struct call_stack *parent)
{
    struct call_stack *stack = NEW(struct call_stack);
    stack->totals = totals;
    stack->current = totals_nowhere(totals);
    mount(stack);
    if (parent) {
        reopen(stack, parent->frames.items, parent->frames.count);
        stack->current = parent->current;
    } else {
        push(stack, FRAME_SWITCH, NULL, 0);
    }
    return stack;
}

void call_stack_enter_handler(struct call_stack *stack, int64_t executed, remote_address sp)
{
    mount(stack);
    advance(stack, executed);
    push(stack, FRAME_SIGNAL, NULL, sp + CALL_PUSHES + 1);
    push(stack, FRAME_CALL, NULL, sp + CALL_PUSHES);
}

void call_stack_leave_handler(struct call_stack *stack, int64_t executed)
{
    mount(stack);
    advance(stack, executed);
    for (size_t index = stack->frames.count - 1; index > 0; index--)
        if (stack->frames.items[index].kind == FRAME_SIGNAL)
            return unwind(stack, index);
}

void call_stack_finish(struct call_stack *stack, int64_t executed)
{
    mount(stack);
    advance(stack, executed);
    while (stack->frames.count)
        pop(stack);
    stack->totals->mounted = NULL;
    MAP_EACH (entry, &stack->suspended)
        free_frames(entry->value.pointer);
    map_free(&stack->suspended);
    VEC_FREE(&stack->frames);
    free(stack);
}
