// System calls, as they appear in a stopped thread's registers.
#pragma once

#include <stddef.h>

#include "registers.h"

struct syscall {
    long number;
    uint64_t arguments[6];
};

// The call that the thread would make by executing a system call instruction now.
struct syscall syscall_prepared(const struct registers *registers);
// The call that the thread is stopped in. Its number is -1 if it entered the kernel another way.
struct syscall syscall_in_progress(const struct registers *registers);
// Sets the registers up so that the instruction at `instruction` makes this call.
void syscall_prepare(struct registers *registers, uint64_t instruction, struct syscall call);

long syscall_result(const struct registers *registers);
void syscall_set_result(struct registers *registers, long result);

// The kernel's private results, by which an interrupted call asks to be made again.
enum { ERESTARTSYS = 512, ERESTARTNOINTR = 513, ERESTARTNOHAND = 514, ERESTART_RESTARTBLOCK = 516 };

// Whether the PC is past a call that the kernel will step back to, unless a handler runs first.
bool syscall_will_restart(const struct registers *registers);

// Whether the kernel forgets a system call and its first argument before it stops for a signal.
extern const bool signal_stops_forget_calls;
// Goes back to the registers that a thread had at the end of a system call.
void registers_return_to(struct registers *registers, const struct registers *returning);

// What any system call discards, beyond `struct registers`: NULL if there is nothing. Restoring
// frees it.
struct discarded *syscall_save_discarded(pid_t tid);
void syscall_restore_discarded(pid_t tid, struct discarded *discarded);

// The offset of a system call instruction in this code, or -1.
long syscall_find_instruction(const uint8_t *code, size_t size);

// As a seccomp filter sees it.
extern const uint32_t syscall_audit_architecture;

// Whether the call turns on a shadow stack. If so, `undo` turns it off again.
bool syscall_enables_shadow_stack(const struct syscall *call, struct syscall *undo);

// The system call that reads and writes the register behind registers_lane, or -1.
extern const long syscall_of_lane_register;
