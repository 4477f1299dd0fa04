// Waiting for traced threads, and resuming them. Private to this folder.
#pragma once

#include "tracee/tracee.h"

enum stop_kind {
    STOP_NONE, // the deadline came first
    STOP_ENDED,
    STOP_SIGNAL,
    STOP_SYSCALL,
    STOP_CREATED, // inside fork, vfork or clone
    STOP_EXEC,
    STOP_EXITING,
    STOP_GROUP,     // job control
    STOP_INTERRUPT, // also a new thread's first stop
};

struct stop {
    enum stop_kind kind;
    pid_t tid;
};

enum { ANY_THREAD = 0 };
#define NO_DEADLINE INT64_MAX

// Looks without taking: a stop is reported until its thread resumes or stop_take is called.
struct stop stop_await(pid_t tid, int64_t deadline_ns);
struct stop stop_peek(pid_t tid); // does not wait
void stop_take(pid_t tid);

// A ptrace request, which marks the thread if it has vanished.
bool thread_request(struct thread *thread, int request, uintptr_t address, uintptr_t data);
// Sends changed registers, then makes a request that lets the thread go on.
void thread_go(struct thread *thread, int request, int signal);
