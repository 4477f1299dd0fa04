// A line on the terminal that says what luacpi is doing, once that has taken a while.
#pragma once

#include <stdbool.h>

// Shows nothing unless standard error is a terminal. `program_writes` says whether the program's
// own output may arrive there during this phase.
void progress_show(const char *phase, bool program_writes);

// Removes the line for good.
void progress_end(void);
