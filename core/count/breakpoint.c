// The breakpoint engine. A breakpoint sits on the instruction that ends each span, and the tracer
// emulates that instruction. So it stays in place, and no thread can slip past it.
#include <string.h>

#include "count/engine.h"

// The instruction that each breakpoint replaced, by address.
struct breakpoints {
    struct map originals;
};

static struct map *originals_of(const struct counted_space *space)
{
    return &((struct breakpoints *)space->engine_state)->originals;
}

static bool write_breakpoint(struct thread *thread, remote_address address)
{
    uint32_t breakpoint = BREAKPOINT;
    return thread_write(thread, address, &breakpoint, BREAKPOINT_LENGTH);
}

static void write_original(struct thread *thread, remote_address address, const struct span *span)
{
    thread_write(thread, address, span->bytes + span_last_offset(span), BREAKPOINT_LENGTH);
}

static void lift_all(struct thread *thread, const struct map *originals)
{
    MAP_EACH (entry, originals)
        write_original(thread, entry->key, entry->value.pointer);
}

static const char *open_space(struct counted_thread *thread, struct counted_space *parent)
{
    thread->space->engine_state = NEW(struct breakpoints);
    if (parent) {
        lift_all(thread->thread, originals_of(parent));
        return NULL;
    }
    uint8_t probe[BREAKPOINT_LENGTH];
    bool writable = thread_read(thread->thread, thread_pc(thread), probe, sizeof probe) &&
                    thread_write(thread->thread, thread_pc(thread), probe, sizeof probe);
    return writable ? NULL : "writing to the program's code";
}

static void release_space(struct counted_thread *thread)
{
    lift_all(thread->thread, originals_of(thread->space));
}

static void close_space(struct counter *counter, struct counted_space *space)
{
    (void)counter;
    map_free(originals_of(space));
    free(space->engine_state);
}

static void forget_region(struct counted_thread *thread, struct region *region)
{
    MAP_EACH (entry, originals_of(thread->space)) {
        if (region_holds(region, entry->key)) {
            write_original(thread->thread, entry->key, entry->value.pointer);
            entry->value.pointer = NULL;
        }
    }
}

// Code that can change is stepped through: a breakpoint there could be overwritten or copied, or
// reach a file. So is a span whose last instruction cannot be emulated, or that uses the
// exclusive monitor.
static bool enter(struct counted_thread *thread, struct region *region, struct span *span)
{
    if (region->changeable || span->exotic || span->exclusive || span->ending == ENDS_NONE)
        return false;
    thread->span = span;
    thread->span_start = thread_pc(thread);
    thread->thread->resume = RESUME_TO_SYSCALL;
    if (span->ending == ENDS_SYSCALL)
        return true;

    remote_address last = thread->span_start + span_last_offset(span);
    union map_value *original = map_slot(originals_of(thread->space), last, 0);
    if (!original->pointer && write_breakpoint(thread->thread, last))
        original->pointer = span;
    return original->pointer != NULL;
}

// The instruction is going to fault, and only the CPU can say just how. The breakpoint returns when
// a thread next enters the span.
static void run_natively(struct counted_thread *thread, remote_address address)
{
    struct span *span = thread->span;
    write_original(thread->thread, address, span);
    map_slot(originals_of(thread->space), address, 0)->pointer = NULL;
    walk_leave(thread, address);
    walk_arrive_stepping(thread);
}

static bool on_trap(struct counted_thread *thread, enum trap trap)
{
    struct span *span = thread->span;
    remote_address address = thread_pc(thread) - BREAKPOINT_ADVANCE;
    if (trap != TRAP_BY_BREAKPOINT || !span)
        return false;
    bool expected = address == thread->span_start + span_last_offset(span);
    if (!expected && !map_get(originals_of(thread->space), address, 0).pointer)
        return false;

    registers_set_pc(thread_change_registers(thread->thread), address);
    if (!expected) // another thread had lifted the one that it was heading for
        walk_arrive(thread);
    else if (instruction_emulate(thread->thread, span->bytes + span_last_offset(span),
                                 span_last_length(span)))
        walk_finish_span(thread);
    else
        run_natively(thread, address);
    return true;
}

const struct engine breakpoint_engine = {
    .name = "breakpoint",
    .open_space = open_space,
    .release_space = release_space,
    .close_space = close_space,
    .forget_region = forget_region,
    .enter = enter,
    .on_trap = on_trap,
    .leave = walk_leave_span,
};
