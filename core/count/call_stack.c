// Frames are matched to returns by the stack pointer, so whatever abandons frames (longjmp, an
// exception, a switch of stacks) is noticed at the jump or return that lands further out.
#include "count/call_stack.h"

enum frame_kind {
    FRAME_CALL,
    FRAME_TAIL,   // a jump to another function; it ends with the call beneath it
    FRAME_SIGNAL, // beneath the call of a handler
    FRAME_SWITCH, // beneath the frames of another stack: a coroutine's
};

struct frame {
    struct function *caller;
    struct call *call;             // NULL for a frame that no instruction made
    struct total *total, *outer;   // `total` is NULL where the call is already open further out
    uint64_t executed, caller_own; // when it began
    uint32_t sp;                   // as it will be after the return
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
    return (int32_t)(sp - other) < 0;
}

static void unmount(struct call_stack *stack)
{
    VEC_EACH (frame, &stack->frames) {
        if (frame->total) {
            frame->caller_own -= frame->caller->own;
            frame->caller->open = NULL;
            frame->call->open = false;
        }
    }
    stack->totals->mounted = NULL;
}

static void mount(struct call_stack *stack)
{
    struct call_stack *mounted = stack->totals->mounted;
    if (mounted == stack)
        return;
    if (mounted)
        unmount(mounted);
    VEC_EACH (frame, &stack->frames) {
        if (frame->total) {
            frame->caller_own += frame->caller->own;
            frame->caller->open = frame->total;
            frame->call->open = true;
        }
    }
    stack->totals->mounted = stack;
}

static inline void advance(struct call_stack *stack, uint64_t executed)
{
    stack->current->own += executed - stack->executed;
    stack->executed = executed;
}

static inline void push(struct call_stack *stack, enum frame_kind kind, struct call *call,
                        uint32_t sp)
{
    VEC_RESERVE(&stack->frames, stack->frames.count + 1);
    struct frame *frame = &stack->frames.items[stack->frames.count++];
    struct function *caller = frame->caller = stack->current;
    frame->call = call;
    frame->sp = sp;
    frame->kind = kind;
    frame->total = NULL;
    stack->current = call ? call->callee : &stack->totals->nowhere;
    if (!call || call->open)
        return;
    if (!call->recent || call->recent->outer != caller->open)
        call->recent = totals_row(stack->totals, caller->open, call);
    call->open = true;
    frame->outer = caller->open;
    frame->total = caller->open = call->recent;
    frame->executed = stack->executed;
    frame->caller_own = caller->own;
}

static inline void pop(struct call_stack *stack)
{
    struct frame *frame = &stack->frames.items[--stack->frames.count];
    stack->current = frame->caller;
    if (!frame->total)
        return;
    frame->total->beneath += stack->executed - frame->executed;
    frame->total->own += frame->caller->own - frame->caller_own;
    frame->caller->open = frame->outer;
    frame->call->open = false;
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

static void suspend(struct call_stack *stack, size_t first, size_t end)
{
    if (first == end)
        return;
    frame_list *frames = NEW(frame_list);
    for (size_t index = first; index < end; index++)
        VEC_PUSH(frames, stack->frames.items[index]);
    union map_value *slot = map_slot(&stack->suspended, VEC_LAST(frames).sp, 0);
    free_frames(slot->pointer);
    slot->pointer = frames;
}

// Pops all but `kept` frames. Those of other stacks may be wanted again.
static void unwind(struct call_stack *stack, size_t kept)
{
    for (size_t end = stack->frames.count; stack->frames.count > kept; pop(stack)) {
        if (VEC_LAST(&stack->frames).kind == FRAME_SWITCH) {
            suspend(stack, stack->frames.count, end);
            end = stack->frames.count - 1;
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
    enum { NEAR = 1024 };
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
    if (!function->open)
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
    if (!unwound && !call->open) {
        const struct frame *top = &VEC_LAST(&stack->frames);
        push(stack, FRAME_TAIL, call, top->kind == FRAME_SWITCH ? sp + CALL_PUSHES + 1 : top->sp);
    }
    stack->current = call->callee;
}

static inline void follow_return(struct call_stack *stack, uint32_t sp)
{
    while (VEC_LAST(&stack->frames).kind == FRAME_TAIL && VEC_LAST(&stack->frames).sp == sp)
        pop(stack);
    if (VEC_LAST(&stack->frames).kind == FRAME_CALL && VEC_LAST(&stack->frames).sp == sp)
        pop(stack);
    else
        follow_odd_return(stack, sp);
}

static inline void follow_call(struct call_stack *stack, const struct transfer_type *type,
                               uint32_t sp)
{
    uint32_t sp_before = sp + CALL_PUSHES;
    // Where a call pushes nothing, a callee can call with the stack pointer that it was given.
    if (drop_frames_just_left(stack, sp_before - !CALL_PUSHES) && type->function)
        stack->current = type->function;
    push(stack, FRAME_CALL, type->call, sp_before);
}

void call_stack_follow(struct call_stack *stack, const struct transfer *transfers, size_t count)
{
    mount(stack);
    for (const struct transfer *transfer = transfers; transfer < transfers + count; transfer++) {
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
    stack->current = &totals->nowhere;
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
