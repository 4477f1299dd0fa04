// The watch for side effects that a second run would compound or trip over.
#pragma once

#include "count/count.h"

struct effects;

struct effects *effects_new(void);
const struct syscall_watcher *effects_watcher(struct effects *effects);

// Frees the watch, after the run. Returns NULL, or an allocated text such as
// "the program appended to /home/me/log".
char *effects_finish(struct effects *effects);
