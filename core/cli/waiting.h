// What /proc tells of the program's dealings with terminals.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Whether it is waiting for input from a pseudo-terminal of ours. `terminal` is the program's
// side, opened by us for this purpose alone, with O_NONBLOCK.
bool program_waits_for(int terminal);
// The same, but in a read and not in a poll.
bool program_is_reading(int terminal);

// Whether a process group is one that the program made, as a shell does for itself and its jobs.
bool program_owns_group(pid_t group);
