// Writes the inline engine's copy of the program's code.
//
// The copy keeps the program's registers, flags and stack as they would be natively, except that
// helpers may borrow registers until emit_give_back. Only the first instruction that changes
// anything for a branch can fault.
#pragma once

#include "arch/instructions.h"
#include "arch/lane.h"

// An address in the program, of copied code.
struct relocated {
    uint64_t address;
};

// Part of an arena that is being filled. The tracer and the program see it at different addresses.
struct area {
    uint8_t *next, *end;
    uint8_t *published; // what comes before this is fit to run
};

struct emitter {
    struct area code, stubs, literals;
    uint64_t remote_offset;    // the program's address, less the tracer's
    struct relocated routines; // this arena's copy
    bool orders_log;           // the log is read up to its cursor while the thread runs
    bool logs_feed;            // a record has the cursor of the feed in place of the running count

    unsigned additions;   // to the running count, which take its cells in turn
    unsigned borrowed;    // registers, a bit each
    uint8_t *chunk_check; // of a log record, whose rare path has yet to be written
};

static inline struct relocated relocated_at(const struct emitter *emitter, const uint8_t *local)
{
    return (struct relocated){(uintptr_t)local + emitter->remote_offset};
}

static inline struct relocated emit_here(const struct emitter *emitter)
{
    return relocated_at(emitter, emitter->code.next);
}

// An instruction of the program.
struct original {
    const uint8_t *bytes;
    uint8_t length, relative;
    remote_address address;
};

// A jump whose target is set afterwards, even while the program runs it.
struct jump {
    uint8_t *local;
};

// Where the indirect branch with this number looks for its pad.
struct shortcuts {
    remote_address table;
    uint32_t site; // RETURN_SITE for all returns
};

extern const uint64_t emit_reach;         // how far from its arena code may be
extern const uint64_t emit_highest_table; // that a shortcut table may end at
enum { MOST_BYTES_PER_ENDING = 384 };

// Labels in routines.S.
extern const uint8_t routines_start[], routines_link[], routines_find_return[], routines_find[],
    routines_next_chunk[], routines_end[];

// Starts an arena.
void emit_routines(struct emitter *emitter);
struct relocated emit_routine(const struct emitter *emitter, const uint8_t *label);

// Makes what has been emitted visible to instruction fetch, before any thread is sent there.
void emit_publish(struct emitter *emitter);
void emit_flush(const uint8_t *start, const uint8_t *end);

// Whether an instruction can be copied to anywhere in the arena.
bool emit_can_move(const struct emitter *emitter, struct original instruction);
// Copies an instruction that ends no span.
void emit_copy(struct emitter *emitter, struct original instruction);

size_t emit_copied_size(struct original instruction);

void emit_trap(struct emitter *emitter);
void emit_trap_at(const struct emitter *emitter, struct relocated address); // over running code
void emit_filler(struct emitter *emitter);
void emit_give_back(struct emitter *emitter);

// `live_flags` are those that must be kept. The counter changes at the very end.
void emit_count(struct emitter *emitter, uint32_t counter, unsigned live_flags);
void emit_add_executed(struct emitter *emitter, int32_t amount, unsigned live_flags);
// Appends a `struct transfer` to the log. A jump or a return must follow closely.
void emit_log(struct emitter *emitter, uint32_t number);
// Traps if the lane's countdown is at zero, and otherwise lowers it. Either way it gives back.
void emit_countdown(struct emitter *emitter, uint32_t countdown);

struct jump emit_jump(struct emitter *emitter);
void emit_jump_to(struct emitter *emitter, struct relocated target); // in the same arena
void emit_jump_between(struct emitter *from, struct emitter *to, struct relocated target);
// Jumps, at most `reach` bytes, if the program's conditional branch would go this way.
struct jump emit_branch(struct emitter *emitter, struct original branch, bool taken, size_t reach);
// Returns false if the target is out of reach.
bool emit_aim(const struct emitter *emitter, struct jump jump, struct relocated target);
// The same, for a jump that threads may be running.
bool emit_redirect(struct emitter *emitter, struct jump jump, struct relocated target);
// A stub of STUB_SIZE bytes, for a link's exit to lead to, that asks the tracer for the target.
struct relocated emit_stub(struct emitter *emitter, uint32_t link, struct jump exit);
void emit_stub_code(struct emitter *stub, uint32_t site, struct relocated exit);

// A real call, so that the CPU will predict a return to the code that follows it. Where it leads,
// its return address must be dropped, and the program's set.
struct jump emit_call(struct emitter *emitter);
void emit_drop_return_address(struct emitter *emitter);
void emit_set_return_address(struct emitter *emitter, remote_address address);

// These go to a pad. The return logs `number` unless that is NULL, with the stack pointer short by
// CALL_PUSHES. An indirect branch takes two steps, between which a call can go.
void emit_return(struct emitter *emitter, struct original instruction, struct shortcuts shortcuts,
                 const uint32_t *number);
void emit_indirect_target(struct emitter *emitter, struct original instruction);
void emit_indirect_jump(struct emitter *emitter, struct shortcuts shortcuts);
// A pad lets through only the branch that it is for. Registers are still borrowed after it.
void emit_pad(struct emitter *emitter, uint32_t site, remote_address target);
size_t emit_shortcut_index(uint32_t site, remote_address target);

// Traps just before the call if the lane says so. Returns the address of the call's instruction.
struct relocated emit_syscall(struct emitter *emitter, struct original instruction);
// Reads the clock by which copied code notes the time of a call. Its rate is constant, but unknown.
uint64_t emit_clock(void);

// Jumps if the program's code no longer has these bytes, to code that starts with
// emit_guard_failed.
struct jump emit_guard(struct emitter *emitter, remote_address address, const uint8_t *bytes,
                       size_t size, unsigned live_flags);
bool emit_can_guard(const struct emitter *emitter, remote_address address, size_t size);
void emit_guard_failed(struct emitter *emitter);

// Undoes the start of a copied instruction that faulted half way, or, given NULL, of a guard.
void emit_undo(const struct original *instruction, const struct lane_memory *lane,
               struct registers *registers);
