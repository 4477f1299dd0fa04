// The thread has run on since the sample, but outer frames change slowly. They are believed if the
// outermost return addresses of the copy are still in place, and the walk from there arrives at
// the thread's first frame.
#include "sample/live_stack.h"

#include <sys/uio.h>

enum { CHECKED_RETURNS = 4 };

static size_t read_process(void *tid, remote_address from, void *to, size_t size)
{
    struct iovec local = {to, size};
    struct iovec remote = {(void *)(uintptr_t)from, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t done = process_vm_readv(*(pid_t *)tid, &local, 1, &remote, 1, 0);
    return done > 0 ? (size_t)done : 0;
}

static bool seam_is_intact(const call_stack *stack, struct stack_memory *memory)
{
    // The first return address is left out: a leaf comes and goes too quickly.
    size_t first = stack->count > CHECKED_RETURNS + 2 ? stack->count - CHECKED_RETURNS : 2;
    for (size_t index = first; index < stack->count; index++) {
        const struct stack_frame *frame = &stack->items[index];
        uint64_t saved = 0;
        if (frame->return_slot && (!stack_memory_read(memory, frame->return_slot, &saved) ||
                                   saved != frame->saved_return))
            return false;
    }
    return true;
}

// Adds the frames that lie beyond the stack's last one in `known`, if that has it. This spares
// reading megabytes again for each sample of a deep recursion.
static bool join(call_stack *stack, const call_stack *known, size_t *position)
{
    struct stack_frame last = VEC_LAST(stack);
    while (*position < known->count && known->items[*position].sp < last.sp)
        ++*position;
    if (*position == known->count || known->items[*position].sp != last.sp ||
        known->items[*position].site != last.site)
        return false;
    size_t count = known->count - *position - 1;
    VEC_RESERVE(stack, stack->count + count);
    memcpy(stack->items + stack->count, known->items + *position + 1, count * sizeof last);
    stack->count += count;
    return true;
}

bool live_stack_complete(struct live_stack *last, struct unwinder *unwinder, pid_t tid)
{
    call_stack *stack = unwinder->stack;
    size_t copied = stack->count;
    size_t position = 0;
    if (last->tid == tid && join(stack, &last->frames, &position))
        return true;

    struct stack_memory memory = {.fetch = read_process, .source = &tid};
    enum unwound result = seam_is_intact(stack, &memory) ? UNWOUND_A_FRAME : UNWOUND_TO_NONSENSE;
    while (result == UNWOUND_A_FRAME) {
        result = unwind_step(unwinder, &memory);
        if (result == UNWOUND_A_FRAME && last->tid == tid && join(stack, &last->frames, &position))
            result = UNWOUND_ALL;
    }
    if (result != UNWOUND_ALL) {
        stack->count = copied;
        return false;
    }
    last->tid = tid;
    last->frames.count = stack->count - copied + 1;
    VEC_RESERVE(&last->frames, last->frames.count);
    memcpy(last->frames.items, stack->items + copied - 1,
           last->frames.count * sizeof *stack->items);
    return true;
}
