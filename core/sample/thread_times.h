// What the kernel says of a thread's use of the processor.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread_times {
    int schedstat, stat; // descriptors

    // From thread_times_read_schedule.
    int64_t run_ns; // exact only while the thread is off the CPU
    int64_t turns;  // how often it has been given a CPU

    // From thread_times_read_state.
    bool runnable;
    int64_t faults;
    int64_t user_ns, system_ns; // rounded down to thread_times_step_ns
};

void thread_times_open(struct thread_times *times, pid_t pid, pid_t tid);
void thread_times_close(struct thread_times *times);

// On failure the fields stay as they were. Some kernels and sandboxes have no schedule.
bool thread_times_read_schedule(struct thread_times *times);
bool thread_times_read_state(struct thread_times *times);

int64_t thread_times_step_ns(void);

// The page faults of a thread, or with `tid` 0 of its whole process. -1 if they cannot be read.
int64_t task_faults(pid_t pid, pid_t tid);
