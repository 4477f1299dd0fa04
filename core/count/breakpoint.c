// The breakpoint engine. A breakpoint sits on the instruction that ends each span, and the tracer
// emulates that instruction. So it stays in place, and no thread can slip past it.

#include "count/breakpoint.h"

// Both give, by address, the instruction that a breakpoint replaced.
struct breakpoints {
    struct map planted, lifted;
};

static struct breakpoints *breakpoints_of(const struct counted_space *space)
{
    return space->engine_state;
}

bool breakpoint_is_at(const struct counted_thread *thread, remote_address address)
{
    return map_get(&breakpoints_of(thread->space)->planted, address, 0).pointer;
}

bool breakpoint_has_been_at(const struct counted_thread *thread, remote_address address)
{
    return breakpoint_is_at(thread, address) ||
           map_get(&breakpoints_of(thread->space)->lifted, address, 0).pointer;
}

bool breakpoint_plant(struct counted_thread *thread, remote_address address,
                      const uint8_t *original)
{
    uint32_t breakpoint = BREAKPOINT;
    union map_value *planted = map_slot(&breakpoints_of(thread->space)->planted, address, 0);
    if (!planted->pointer && thread_write(thread->thread, address, &breakpoint, BREAKPOINT_LENGTH))
        planted->pointer = (void *)original;
    return planted->pointer;
}

static void lift(struct counted_thread *thread, remote_address address, union map_value *planted)
{
    thread_write(thread->thread, address, planted->pointer, BREAKPOINT_LENGTH);
    *map_slot(&breakpoints_of(thread->space)->lifted, address, 0) = *planted;
    planted->pointer = NULL;
}

void breakpoint_lift(struct counted_thread *thread, remote_address address)
{
    if (breakpoint_is_at(thread, address))
        lift(thread, address, map_slot(&breakpoints_of(thread->space)->planted, address, 0));
}

static void write_originals(struct thread *thread, const struct map *originals)
{
    MAP_EACH (entry, originals)
        thread_write(thread, entry->key, entry->value.pointer, BREAKPOINT_LENGTH);
}

static const char *open_space(struct counted_thread *thread, struct counted_space *parent)
{
    thread->space->engine_state = NEW(struct breakpoints);
    if (parent) {
        write_originals(thread->thread, &breakpoints_of(parent)->planted);
        write_originals(thread->thread, &breakpoints_of(parent)->lifted); // perhaps since the fork
        return NULL;
    }
    return thread_can_write_code(thread->thread) ? NULL : "writing to the program's code";
}

static void release_space(struct counted_thread *thread)
{
    MAP_EACH (entry, &breakpoints_of(thread->space)->planted)
        lift(thread, entry->key, &entry->value);
}

static void close_space(struct counter *counter, struct counted_space *space)
{
    (void)counter;
    map_free(&breakpoints_of(space)->planted);
    map_free(&breakpoints_of(space)->lifted);
    free(space->engine_state);
}

static void forget_region(struct counted_thread *thread, struct region *region)
{
    MAP_EACH (entry, &breakpoints_of(thread->space)->planted)
        if (region_holds(region, entry->key))
            lift(thread, entry->key, &entry->value);
    MAP_EACH (entry, &breakpoints_of(thread->space)->lifted)
        if (region_holds(region, entry->key))
            entry->value.pointer = NULL;
    thread->space->entrances.known = false;
}

// Code that can change is stepped through: a breakpoint there could be overwritten or copied, or
// reach a file. So is a span whose last instruction cannot be emulated, or that uses the
// exclusive monitor. The simulator must see every instruction.
static bool enter(struct counted_thread *thread, struct region *region, struct span *span)
{
    if (region->changeable || span->exotic || span->exclusive || span->ending == ENDS_NONE ||
        thread->sim)
        return false;
    thread->span = span;
    thread->span_start = thread_pc(thread);
    thread->thread->resume = RESUME_TO_SYSCALL;
    if (span->ending == ENDS_SYSCALL)
        return true;

    uint32_t last = span_last_offset(span);
    return breakpoint_plant(thread, thread->span_start + last, span->bytes + last);
}

// The instruction is going to fault, and only the CPU can say just how. The breakpoint returns when
// a thread next enters the span.
static void run_natively(struct counted_thread *thread, remote_address address)
{
    breakpoint_lift(thread, address);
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
    if (!expected && !breakpoint_has_been_at(thread, address))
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
