// The context that the kernel saves for a signal handler. The thread is stopped at the handler's
// first instruction.
#pragma once

#include "tracee/tracee.h"

remote_address signal_frame_pc(struct thread *thread);

// Makes the saved context read as if native code had been interrupted at `pc`. The thread's
// own registers are native already.
void signal_frame_move(struct thread *thread, remote_address pc);
