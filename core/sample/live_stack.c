// The thread has run on since the sample, but outer frames change slowly. They are believed if the
// outermost return addresses of the copy are still in place, and the walk from there arrives at
// the thread's first frame. If they have been overwritten, a recent reading serves that had the
// same calls at the same addresses.
#include "sample/live_stack.h"

#include <sys/uio.h>

#include "base/clock.h"

enum { CHECKED_RETURNS = 4, RECENT_NS = 100 * NS_PER_MS };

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

static bool same_frames(const struct stack_frame *left, const struct stack_frame *right,
                        size_t count)
{
    for (size_t index = 0; index < count; index++)
        if (left[index].sp != right[index].sp || left[index].site != right[index].site)
            return false;
    return true;
}

// Adds the frames that `known` has beyond the stack's last ones, if it has those. The search starts
// at `position`.
static bool join(call_stack *stack, const call_stack *known, size_t *position)
{
    while (*position < known->count && known->items[*position].sp < VEC_LAST(stack).sp)
        ++*position;
    size_t next = *position + 1;
    if (next > known->count || next < CHECKED_RETURNS || stack->count < CHECKED_RETURNS ||
        !same_frames(stack->items + stack->count - CHECKED_RETURNS,
                     known->items + next - CHECKED_RETURNS, CHECKED_RETURNS))
        return false;
    size_t count = known->count - next;
    VEC_RESERVE(stack, stack->count + count);
    memcpy(stack->items + stack->count, known->items + next, count * sizeof *stack->items);
    stack->count += count;
    return true;
}

// `seam` is the last frame that came from the copy.
static void remember(struct known_stack *known, const call_stack *stack, size_t seam)
{
    call_stack *frames = &known->frames;
    size_t outer = stack->count - seam;
    known->read_ns = now_ns();
    known->read_sp = stack->items[seam].sp;
    if (frames->count >= stack->count &&
        same_frames(frames->items + frames->count - outer, stack->items + seam, outer))
        return;
    VEC_RESERVE(frames, stack->count);
    memcpy(frames->items, stack->items, stack->count * sizeof *stack->items);
    frames->count = stack->count;
}

// Spares reading megabytes again for each sample of a deep recursion.
static bool join_fresh(call_stack *stack, struct completion request, size_t *position)
{
    const struct known_stack *known = request.known;
    return known->read_ns >= request.sampled_ns && VEC_LAST(stack).sp >= known->read_sp &&
           join(stack, &known->frames, position);
}

static bool read_rest(struct unwinder *unwinder, struct completion request)
{
    call_stack *stack = unwinder->stack;
    size_t copied = stack->count;
    size_t position = 0;
    struct stack_memory memory = {.fetch = read_process, .source = &request.tid};
    enum unwound result = seam_is_intact(stack, &memory) ? UNWOUND_A_FRAME : UNWOUND_TO_NONSENSE;
    while (result == UNWOUND_A_FRAME) {
        result = unwind_step(unwinder, &memory);
        if (result == UNWOUND_A_FRAME && join_fresh(stack, request, &position))
            result = UNWOUND_ALL;
    }
    if (result == UNWOUND_ALL)
        remember(request.known, stack, copied - 1);
    else
        stack->count = copied;
    return result == UNWOUND_ALL;
}

bool live_stack_complete(struct unwinder *unwinder, struct completion request)
{
    return join_fresh(unwinder->stack, request, &(size_t){0}) ||
           (!request.hurried && read_rest(unwinder, request)) ||
           (request.sampled_ns - request.known->read_ns < RECENT_NS &&
            join(unwinder->stack, &request.known->frames, &(size_t){0}));
}
