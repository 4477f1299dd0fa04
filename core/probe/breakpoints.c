// A breakpoint stays in place while a thread passes it: the tracer carries out a branch, and any
// other instruction runs from a copy.
#include <string.h>
#include <unistd.h>

#include "probe/probed.h"

enum { COPY_SIZE = 32 };

static struct breakpoint *find(const struct thread *thread, remote_address address)
{
    return map_get(&space_of(thread)->breakpoints, address, 0).pointer;
}

struct breakpoint *breakpoint_at(struct thread *thread, remote_address address)
{
    struct breakpoint found = {.address = address, .shown = address},
                      *known = find(thread, address);
    if (known)
        return known;
    size_t size = thread_read(thread, address, found.bytes, sizeof found.bytes);
    if (size < INSTRUCTION_ALIGNMENT)
        return NULL;
    found.instruction = instruction_decode(found.bytes, size);
    known = map_slot(&space_of(thread)->breakpoints, address, 0)->pointer = NEW(struct breakpoint);
    *known = found;
    return known;
}

bool breakpoint_arm(struct thread *thread, struct breakpoint *breakpoint, bool armed)
{
    uint32_t trap = BREAKPOINT;
    armed &= !space_of(thread)->released;
    if (breakpoint->armed != armed &&
        thread_write(thread, breakpoint->address, armed ? (void *)&trap : breakpoint->bytes,
                     BREAKPOINT_LENGTH))
        breakpoint->armed = armed;
    return breakpoint->armed == armed;
}

bool probe_add(struct thread *thread, remote_address address, struct hook *hook)
{
    struct breakpoint *breakpoint = breakpoint_at(thread, address);
    if (!breakpoint || !breakpoint_arm(thread, breakpoint, true))
        return false;
    VEC_EACH (known, &breakpoint->hooks)
        if (*known == hook)
            return true;
    VEC_PUSH(&breakpoint->hooks, hook);
    return true;
}

void breakpoint_add_own(struct thread *thread, remote_address address, remote_address shown,
                        struct hook *hook)
{
    if (!probe_add(thread, address, hook))
        return;
    find(thread, address)->shown = shown;
    find(thread, address)->on_no_op = true;
}

static bool is_wanted(const struct probed_space *space, const struct breakpoint *breakpoint)
{
    return breakpoint->hooks.count || map_get(&space->awaited, breakpoint->address, 0).number;
}

void probe_remove(struct thread *thread, remote_address address, struct hook *hook)
{
    struct breakpoint *breakpoint = find(thread, address);
    if (!breakpoint)
        return;
    size_t kept = 0;
    VEC_EACH (known, &breakpoint->hooks)
        if (*known != hook)
            breakpoint->hooks.items[kept++] = *known;
    breakpoint->hooks.count = kept;
    breakpoint_arm(thread, breakpoint, is_wanted(space_of(thread), breakpoint));
}

static struct original original_of(const struct breakpoint *breakpoint)
{
    return (struct original){breakpoint->bytes, breakpoint->instruction.length,
                             breakpoint->instruction.relative, breakpoint->address};
}

static remote_address after(const struct breakpoint *breakpoint)
{
    return breakpoint->address + breakpoint->instruction.length;
}

static bool write_copy(struct thread *thread, struct breakpoint *breakpoint, remote_address room,
                       bool jumps_back)
{
    struct draft draft;
    struct emitter *emitter = draft_start(&draft, room);
    if (!room || !detour_can_move(emitter, original_of(breakpoint)))
        return false;
    detour_emit_copy(emitter, original_of(breakpoint));
    breakpoint->copy_end = emit_here(emitter).address;
    if (jumps_back)
        emit_jump_to(emitter, (struct relocated){after(breakpoint)});
    return draft_write(&draft, thread);
}

// Takes the thread through a copy and back to the program's own code. Returns as thread_step.
static int step_through(struct thread *thread, const struct breakpoint *breakpoint)
{
    int signal = 0;
    while (!signal && !thread->vanished &&
           registers_pc(thread_registers(thread)) < breakpoint->copy_end)
        signal = thread_step(thread);
    registers_set_pc(thread_change_registers(thread),
                     signal ? breakpoint->address : after(breakpoint));
    return signal;
}

// The last resort, since another thread can slip past meanwhile.
static void step_in_place(struct thread *thread, struct breakpoint *breakpoint)
{
    breakpoint_arm(thread, breakpoint, false);
    thread->signal = thread_step(thread);
    breakpoint_arm(thread, breakpoint, true);
}

static void pass(struct thread *thread, struct breakpoint *breakpoint)
{
    struct instruction instruction = breakpoint->instruction;
    remote_address address = breakpoint->address, room;
    if (instruction.ending != ENDS_NONE && instruction.ending != ENDS_SYSCALL) {
        if (instruction.exotic ||
            !instruction_emulate(thread, breakpoint->bytes, instruction.length))
            step_in_place(thread, breakpoint);
        return;
    }
    if (!breakpoint->copy &&
        write_copy(thread, breakpoint, room = room_take(thread, address, COPY_SIZE), true))
        breakpoint->copy = room;
    if (breakpoint->copy) {
        registers_set_pc(thread_change_registers(thread), breakpoint->copy);
        probed(thread)->last_breakpoint = address;
    } else if (write_copy(thread, breakpoint, room = room_borrow(thread, address, COPY_SIZE),
                          false)) {
        registers_set_pc(thread_change_registers(thread), room);
        thread->signal = step_through(thread, breakpoint);
    } else {
        step_in_place(thread, breakpoint);
    }
}

// A trap unblocks SIGTRAP (force_sig_info_to_task), and no call is traced that would tell whether
// it was blocked. But a program that blocks the signals around it has blocked them all.
static void block_again(struct thread *thread)
{
    const uint64_t neighbours = SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGABRT);
    uint64_t mask = thread_signal_mask(thread);
    if ((mask & neighbours) == neighbours)
        thread_set_signal_mask(thread, mask | SIGNAL_BIT(SIGTRAP));
}

static void on_hit(struct thread *thread, struct breakpoint *breakpoint)
{
    struct probed_space *space = space_of(thread);
    // One that returns use is lifted only when it is hit in vain: the next call may well want it.
    bool wanted = is_wanted(space, breakpoint);
    registers_set_pc(thread_change_registers(thread), breakpoint->shown);
    probed(thread)->onward = breakpoint->on_no_op ? after(breakpoint) : 0;
    returns_on_breakpoint(thread, breakpoint->address);
    probed(thread)->hit = breakpoint->address;
    for (size_t index = 0; index < breakpoint->hooks.count && !space->released;) {
        struct hook *hook = breakpoint->hooks.items[index];
        hook->hit(hook, thread);
        index += index < breakpoint->hooks.count && breakpoint->hooks.items[index] == hook;
    }
    if (!wanted)
        breakpoint_arm(thread, breakpoint, is_wanted(space, breakpoint));

    remote_address onward = probed(thread)->onward;
    registers_set_pc(thread_change_registers(thread), onward ? onward : breakpoint->address);
    if (breakpoint->armed && !onward)
        pass(thread, breakpoint);
}

void probe_hit_again(struct thread *thread)
{
    probed(thread)->onward = probed(thread)->hit;
}

// A signal handler must find the program's own PC.
static void leave_copy(struct thread *thread, const siginfo_t *signal)
{
    const struct breakpoint *last = find(thread, probed(thread)->last_breakpoint);
    remote_address pc = registers_pc(thread_registers(thread));
    if (!last || pc < last->copy || pc > last->copy_end || last->instruction.ending == ENDS_SYSCALL)
        return;
    int fault = step_through(thread, last); // a fault just happens again
    if (!fault)
        return thread_deliver(thread, signal);
    thread->signal = fault;
    if (fault != signal->si_signo)
        tgkill(thread->process->pid, thread->tid, signal->si_signo);
}

bool breakpoints_on_signal(struct thread *thread, const siginfo_t *signal)
{
    enum trap trap = trap_of_signal(signal);
    struct breakpoint *breakpoint =
        trap == TRAP_BY_BREAKPOINT
            ? find(thread, registers_pc(thread_registers(thread)) - BREAKPOINT_ADVANCE)
            : NULL;
    bool stepped = !breakpoint && trap != TRAP_NONE && returns_on_step(thread);
    if (!breakpoint && !stepped) {
        returns_end_stepping(thread);
        leave_copy(thread, signal);
        return false;
    }
    thread->signal = 0;
    if (breakpoint)
        on_hit(thread, breakpoint);
    block_again(thread);
    return true;
}

// Another thread may have had one armed or lifted since the child's memory was copied.
void breakpoints_inherit(struct thread *child, const struct probed_space *parent)
{
    MAP_EACH (entry, &parent->breakpoints) {
        const struct breakpoint *original = entry->value.pointer;
        struct breakpoint *copy = NEW(struct breakpoint);
        *copy = *original;
        memset(&copy->hooks, 0, sizeof copy->hooks);
        VEC_EACH (hook, &original->hooks)
            VEC_PUSH(&copy->hooks, *hook);
        map_slot(&space_of(child)->breakpoints, entry->key, 0)->pointer = copy;
        copy->copy = 0;
        copy->armed = !copy->hooks.count;
        breakpoint_arm(child, copy, copy->hooks.count);
    }
}

void breakpoints_lift(struct thread *thread)
{
    MAP_EACH (entry, &space_of(thread)->breakpoints)
        breakpoint_arm(thread, entry->value.pointer, false);
}

void breakpoints_forget(struct probed_space *space, remote_address start, remote_address end)
{
    MAP_EACH (entry, &space->breakpoints) {
        struct breakpoint *breakpoint = entry->value.pointer;
        if (breakpoint->shown < start || breakpoint->shown >= end)
            continue;
        VEC_FREE(&breakpoint->hooks);
        free(breakpoint);
        entry->value.pointer = NULL;
    }
    MAP_EACH (entry, &space->patched)
        if (entry->key >= start && entry->key < end)
            entry->value.number = 0;
}
