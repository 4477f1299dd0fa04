// What the counting engines need to know about the host's instructions.
#pragma once

#include "tracee/tracee.h"

// How an instruction ends a span.
enum ending {
    ENDS_NONE,
    ENDS_BRANCH, // conditional
    ENDS_JUMP,
    ENDS_INDIRECT_JUMP,
    ENDS_CALL,
    ENDS_INDIRECT_CALL,
    ENDS_RETURN,
    ENDS_SYSCALL,
};

struct instruction {
    uint8_t length;
    enum ending ending;
    bool exotic;      // ends a span, and only runs where it is, by a single step
    bool exclusive;   // part of a load and store that a stop between them would defeat
    uint8_t relative; // nonzero if it cannot be copied as it is; the emitter knows the rest
    uint8_t flags_read, flags_set; // condition flags, a bit each; set means set whatever they were
    int64_t displacement;          // from the instruction to its direct target
};

// Bytes that are no known instruction decode as an exotic one of the smallest length.
struct instruction instruction_decode(const uint8_t *bytes, size_t available);

// Whether the instructions after it may be new ones, in memory that the program can write.
bool instruction_may_change_code(const uint8_t *bytes, size_t length);

// Does what the branch, call or return at the thread's PC would do. Returns false, with nothing
// changed, if it would fault.
bool instruction_emulate(struct thread *thread, const uint8_t *bytes, size_t length);

// What a thread's last exclusive load saw.
struct monitor {
    remote_address address;
    uint8_t value[16];
};

// Likewise for an exclusive load or store. Returns false for any other instruction too.
bool instruction_emulate_exclusive(struct thread *thread, const uint8_t *bytes,
                                   struct monitor *monitor);

// Whether a thread that has stopped for a signal may have been woken from a system call.
bool instruction_is_syscall_near(struct thread *thread);

// Whether a single step can stop on this instruction without having finished it.
bool instruction_repeats(const uint8_t *bytes, size_t length);

// Wipes any trace of the single step that just ran this instruction from the program's sight.
void instruction_hide_step(struct thread *thread, const uint8_t *bytes, size_t length);

enum trap { TRAP_NONE, TRAP_BY_STEP, TRAP_BY_BREAKPOINT };
enum trap trap_of_signal(const siginfo_t *signal);
