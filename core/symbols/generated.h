// Code that no file backs. Its addresses mean nothing in another run, so each run has a module of
// its own for it, and samples move to the first run's module where the names agree.
#pragma once

#include "symbols/module.h"
#include "symbols/perf_map.h"

struct generated {
    int64_t since_ns;   // by the clock that stamps files
    struct map threads; // whose processes are listed
    VEC(pid_t) processes;
    struct perf_map names;
};

struct generated *generated_new(void);
void generated_free(struct generated *generated);

// The thread, which may have ended, has such code.
void generated_note_thread(struct generated *generated, pid_t tid);

// Once the module's run has ended.
void generated_read_names(struct generated *generated);
void generated_move_frames(struct module *from, struct module *to);
