// Whether the program is waiting for input from a pseudo-terminal of ours.
#pragma once

#include <stdbool.h>

// `terminal` is the program's side, opened by us for this purpose alone, with O_NONBLOCK.
bool program_waits_for(int terminal);
