// The context that the kernel saves for a signal handler. The thread is stopped at the handler's
// first instruction.
#pragma once

#include "tracee/tracee.h"

remote_address signal_frame_pc(struct thread *thread);

// Makes the saved context read as if the code had been interrupted at `pc`.
void signal_frame_move(struct thread *thread, remote_address pc);
