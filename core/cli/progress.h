// A line on the terminal that says what luacpi is doing, once that has taken a while.
#pragma once

#include "count/count.h"

// `program_writes` says whether the program's own output may arrive on standard error during this
// phase. `count` may be NULL. Off a terminal, only the progress of a fallback engine is shown.
void progress_show(const char *phase, bool program_writes, const struct count_status *count);

// Removes the line for good.
void progress_end(void);
