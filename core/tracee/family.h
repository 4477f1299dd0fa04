// The traced threads, their processes and their address spaces. Private to this folder.
#pragma once

#include "tracee/tracee.h"

struct family {
    struct profile *profile;
    row_id run;
    struct map threads; // by thread ID
    size_t thread_count;
};

struct thread *family_find(const struct family *family, pid_t tid);

// `creator` is stopped in the system call that made the thread. It is NULL for the first one.
struct thread *family_add(struct family *family, pid_t tid, struct thread *creator);
void family_remove(struct family *family, struct thread *thread);

// The thread executed a program, and now has its process's ID and a new address space.
void family_exec(struct family *family, struct thread *thread);

// Has each of its threads stop for an EVENT_RELEASE, and notes why in the profile.
void family_release(struct family *family, struct process *process, const char *reason);

// Those of a call that makes a thread or a process, or 0.
uint64_t family_clone_flags(struct thread *thread, const struct syscall *call);

// So that one which a signal has just woken stops on its way out of the kernel.
void family_interrupt_running_siblings(struct thread *thread);

void family_record_name(struct family *family, struct thread *thread);
