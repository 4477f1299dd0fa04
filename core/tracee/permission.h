// Whether this machine lets luacpi inspect and trace its own child, and if not, what would.
#pragma once

#include <sys/types.h>

// Ends luacpi unless /proc is there and shows our processes under the IDs that we know them by.
void require_own_proc(void);

// Tries it. Returns NULL, or the cause of the refusal and the way out, valid until the next call.
const char *ptrace_refusal(void);

// The same text, after attaching to `child` has failed with `error`.
const char *ptrace_refusal_advice(pid_t child, int error);
