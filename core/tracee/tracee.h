// The one ptrace event loop. It follows every thread and child of the program, deals with job
// control, and hands each other stop to a collector as an event.
//
// Any thread can be killed at any moment. Operations on such a thread do nothing and set its
// `vanished`; its EVENT_GONE follows.
#pragma once

#include <signal.h>

#include "arch/syscalls.h"
#include "base/memory.h"
#include "profile/profile.h"
#include "tracee/call_repair.h"
#include "tracee/launch.h"
#include "tracee/mappings.h"
#include "tracee/sandbox.h"

// An address space: shared by threads, and by a vfork child until it executes a program.
struct space {
    int users;
    int memory, maps; // in /proc/PID, or -1. They stay readable if the process changes its user
    bool foreign;     // runs code of another architecture (32-bit)
    remote_address syscall_instruction; // for thread_inject, once found
    void *data;                         // the collector's
    void *sampled; // the ptrace sampler's, which can ride along with a collector
};

struct process {
    pid_t pid;
    row_id row;
    int threads;
    bool released; // its threads are being set free
    filter_list filters;
    void *data; // the collector's
};

enum resume { RESUME_RUN, RESUME_STEP, RESUME_TO_SYSCALL };

struct thread {
    pid_t tid;
    row_id row;
    struct process *process;
    struct space *space;
    void *data, *sampled; // as in a space
    bool vanished;

    // How the thread goes on after this event. `resume` lasts until it is changed.
    enum resume resume;
    int signal; // to deliver. For EVENT_SIGNAL it starts as the one that arrived, else as 0
    bool detach;
    bool runs_long; // with no step or breakpoint to stop it soon

    bool interrupted; // by thread_interrupt, which may yet cut a call short
    struct call_repair repair;

    // The rest belongs to this folder.
    struct registers registers, after_failed_write;
    bool registers_known, registers_changed;
    bool in_exec, in_syscall, exit_untold, at_signal_stop;
    bool stops_soon, exiting;
    pid_t awaited; // the process whose handover its system call waits for
    struct family *family;
};

enum event_kind {
    // Stopped before the first instruction of a program. `space` is new.
    EVENT_EXEC,
    // Stopped before the first instruction of a new thread or process. Its `creator` is stopped
    // too, inside the system call, and the two have the same `space` if they share memory.
    EVENT_BORN,
    // A signal is about to be delivered. Breakpoints and single steps arrive as SIGTRAP.
    EVENT_SIGNAL,
    // The two stops of RESUME_TO_SYSCALL.
    EVENT_SYSCALL_ENTRY,
    EVENT_SYSCALL_EXIT,
    // A system call that was cut short has been seen to its end.
    EVENT_REPAIRED,
    // Stopped by thread_interrupt, or woken from a job-control stop.
    EVENT_INTERRUPTED,
    // About to end. Registers and memory can still be read. SIGKILL may skip this.
    EVENT_EXITING,
    // The thread no longer runs in its `space`: it ended, was detached, or executed a program, in
    // which case `in_exec` is set and EVENT_EXEC follows. The last one out has `space->users` 1.
    EVENT_GONE,
    // Stopped to be set free: it outlives the program, or is handed over. The collector sets
    // `detach` once it has undone its changes; until then each stop is handled as usual.
    EVENT_RELEASE,
    // Only from a collector to the sampler that rides along with it, in place of EVENT_INTERRUPTED:
    // the thread was working or waiting for luacpi, so its time since the last event is no sample.
    EVENT_OVERHEAD,
    // `tick_ns` has passed. There is no thread.
    EVENT_TICK,
};

struct event {
    enum event_kind kind;
    struct thread *thread;
    struct thread *creator; // EVENT_BORN
    siginfo_t signal;       // EVENT_SIGNAL
};

struct collector_hooks {
    void (*handle)(void *collector, const struct event *event);
    void *collector;
    int64_t tick_ns; // 0 for no ticks. Read anew after each event

    // May be NULL. The child has yet to execute the program.
    void (*launched)(void *collector, struct child *child);

    // Improves on the registers' account of a call that was not traced, and that the thread may be
    // just back from. `began_ns` is the latest time at which it can have begun.
    void (*recall)(struct thread *thread, struct syscall *call, int64_t *began_ns);

    // Waking a sleeping tracer costs more than a stop itself. So, given a second CPU, the loop
    // stays awake for `awake_ns` after each event, and after each `poll` that finds work.
    int64_t awake_ns;
    bool (*poll)(void *collector);
    void (*before_sleep)(void *collector);
};

// Runs the program to its end, and adds its processes and threads to `run` in the profile.
// Ends luacpi with advice if ptrace is refused.
void tracee_run(const struct launch *launch, struct collector_hooks *hooks, struct profile *profile,
                row_id run, struct outcome *outcome);

// The path of its program, for a note.
const char *process_name(const struct process *process, const struct profile *profile);

// The registers of a stopped thread. Changes reach it when it resumes.
const struct registers *thread_registers(struct thread *thread);
struct registers *thread_change_registers(struct thread *thread);

// Makes a running thread stop, with EVENT_INTERRUPTED unless another stop comes first.
void thread_interrupt(struct thread *thread);

// An interrupt can overtake the SIGTRAP of a breakpoint.
bool thread_trap_is_pending(struct thread *thread);

// Waits until no thread that is being stepped, or run from one system call or breakpoint to the
// next, is executing the program's code.
void thread_wait_for_others(struct thread *thread);

void thread_read_mappings(struct thread *thread, mapping_list *mappings);

// Returns how many bytes could be read from the start, whatever the pages' protection.
size_t thread_read(struct thread *thread, remote_address from, void *to, size_t size);
// Writes even to read-only private pages, where the machine permits.
bool thread_write(struct thread *thread, remote_address to, const void *from, size_t size);
bool thread_can_write_code(struct thread *thread);
// These fail where the program's own load or store would fault.
bool thread_load(struct thread *thread, remote_address from, void *to, size_t size);
bool thread_store(struct thread *thread, remote_address to, const void *from, size_t size);
// An allocated copy of a NUL-terminated string of at most PATH_MAX bytes, or NULL.
char *thread_read_string(struct thread *thread, remote_address from);

// The blocked signals, as a bit each.
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
uint64_t thread_signal_mask(struct thread *thread);
void thread_set_signal_mask(struct thread *thread, uint64_t mask);

// Has this signal delivered when the thread resumes. Only for EVENT_SIGNAL.
void thread_deliver(struct thread *thread, const siginfo_t *signal);

// Has a stopped thread make a system call, and restores its registers and signal mask. It is not
// for the stops inside a system call, and it drops a signal that was about to be delivered.
// Returns the result, or a negated errno: EPERM if the program's own filter forbids the call.
long thread_inject(struct thread *thread, struct syscall call);

// Has a stopped thread execute one instruction, which is no system call, and waits for it. Returns
// 0, or the signal that it has stopped for instead. Like thread_inject, it drops a signal.
int thread_step(struct thread *thread);
