// The system calls that a signal can cut short after they have moved some bytes.
#pragma once

#include "tracee/tracee.h"

struct transfer_rest {
    struct syscall call;
    uint64_t size; // what it asks for
};

// Finds a call that moves the next piece, after `call` has moved `done` bytes. Fails if nothing is
// left, or if this call on this kind of file may return early of its own accord.
bool transfer_rest(struct thread *thread, struct syscall call, uint64_t done,
                   struct transfer_rest *rest);
