// Holds the samples of one traced thread to the user time that the kernel charged to it.
#pragma once

#include "profile/profile.h"
#include "sample/thread_times.h"

// The thread's rows of `samples`, with weights in nanoseconds. Empty when zeroed.
struct thread_samples {
    VEC(row_id) rows;
    struct map doubtful_ns; // by row: the part of its weight that may have been page faults
    int64_t unplaced_ns;    // user time that no one sample can fairly stand for
};

void thread_samples_add(struct thread_samples *samples, struct profile *profile, row_id row,
                        int64_t ns, bool doubtful);

// Corrects the weights by the thread's final times, and frees `samples`.
void thread_samples_settle(struct thread_samples *samples, struct profile *profile,
                           const struct thread_times *times);
