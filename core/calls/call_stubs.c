#include "calls/call_stubs.h"

#include <errno.h>

#define LOCK_FRAME UINT64_MAX // marks the frames of these stubs

STUB void call_count_down(void *thread_memory, struct stub_frame *frame, uint64_t entry)
{
    struct call_memory *memory = thread_memory;
    memory->detours++;
    if (memory->passes[entry]) {
        memory->passes[entry]--;
    } else {
        memory->stopped_at = stub_clock();
        frame->stops = true;
    }
}

// The quickest of several rounds is one that nothing disturbed.
STUB static void calibrate(struct call_memory *memory)
{
    enum { ROUNDS = 8, DETOURS = 256 };
    uint64_t detours = memory->detours, least = UINT64_MAX;
    memory->passes[NO_ENTRY] = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = stub_clock();
        for (int count = 0; count < DETOURS; count++)
            ((void (*)(void))memory->redirected)();
        uint64_t ticks = stub_clock() - start;
        least = ticks < least ? ticks : least;
    }
    memory->stolen -= detours * least >> 8; // so that the clock does not jump
    memory->detour_cost = least;
    memory->detours = detours;
    memory->redirected = 0;
}

// A stop leaves the wrapper's code cold, so rehearsals warm it as well as measure it.
STUB static void rehearse(struct call_memory *memory)
{
    enum { REHEARSALS = 4 };
    if (memory->redirected)
        calibrate(memory);
    memory->wrapper_cost = memory->wrapped ? UINT64_MAX : 0;
    for (int count = 0; memory->wrapped && count < REHEARSALS; count++)
        ((void (*)(void))memory->wrapped)();
}

STUB void call_begin(void *thread_memory, struct stub_frame *frame, uint64_t is_rehearsal)
{
    struct call_memory *memory = thread_memory;
    frame->notes[0] = memory->serial;
    if (!is_rehearsal)
        rehearse(memory);
    uint64_t now = frame->notes[1] = stub_clock();
    // The clock has stood still since the stop, so the tracer knows where this call starts.
    if (!is_rehearsal)
        memory->stolen += now - memory->stopped_at + memory->wrapper_cost;
}

STUB void call_end(void *thread_memory, struct stub_frame *frame, uint64_t is_rehearsal)
{
    uint64_t now = stub_clock();
    struct call_memory *memory = thread_memory;
    if (is_rehearsal && now - frame->notes[1] < memory->wrapper_cost)
        memory->wrapper_cost = now - frame->notes[1];
    if (is_rehearsal || !frame->notes[0])
        return;
    memory->serial = frame->notes[0];
    memory->stopped_at = now;
    stub_ask(memory);
    memory->stolen += stub_clock() - now;
}

STUB_INLINE uint64_t clock_of(const struct call_memory *memory)
{
    return call_clocks_at(memory, stub_clock()).elapsed;
}

// One of the library's functions may call another.
STUB_INLINE bool is_inner(const struct stub_frame *frame)
{
    return frame->enclosing && frame->enclosing->notes[0] == LOCK_FRAME;
}

STUB void lock_begin(void *thread_memory, struct stub_frame *frame, uint64_t action)
{
    struct call_memory *memory = thread_memory;
    memory->detours++;
    frame->notes[0] = LOCK_FRAME;
    uint64_t now = frame->notes[1] = clock_of(memory);
    if (action >= LOCK_RELEASES && !is_inner(frame) && memory->locks && !--memory->locks)
        memory->lock_hold += now - memory->locked_at;
}

STUB void lock_end(void *thread_memory, struct stub_frame *frame, uint64_t action)
{
    struct call_memory *memory = thread_memory;
    uint64_t now = clock_of(memory);
    memory->detours++;
    if (action == LOCK_RELEASES || is_inner(frame))
        return;
    if (action == LOCK_TAKES)
        memory->lock_wait += now - frame->notes[1];
    int result = (int)frame->result;
    if ((action == LOCK_SUSPENDS || !result || result == EOWNERDEAD) && !memory->locks++)
        memory->locked_at = now;
}
