// The counted run: exact executions of every span and edge, by any of three engines.
#pragma once

#include "probe/names.h"
#include "region/region_set.h"
#include "sim/geometry.h"
#include "tracee/tracee.h"

enum engine_choice { ENGINE_AUTO, ENGINE_INLINE, ENGINE_BREAKPOINT, ENGINE_STEP };

// Sees chosen system calls just before the program makes them. Each costs a stop.
struct syscall_watcher {
    const long *numbers;
    size_t count;
    void (*before)(void *watcher, struct thread *thread, const struct syscall *call);
    void *watcher;
};

// Sees single calls of chosen functions, those inside the regions if there are any.
struct call_watcher {
    // Adds the module's functions that are to be watched.
    void (*choose)(void *watcher, struct module *module, function_list *chosen);
    // The thread is stopped at the entry, of code that was loaded with this `bias`. Unless this
    // returns NULL, `leave` gets the result. The thread's next `*passes` calls go unseen.
    void *(*enter)(void *watcher, struct thread *thread, struct place chosen, uint64_t bias,
                   uint64_t *passes);
    // The thread has ended, or executed a program, with so many of those to go.
    void (*return_passes)(void *watcher, struct thread *thread, struct place chosen,
                          uint64_t unused);
    // It may come late. A call that was not `completed` was left by some way other than a return.
    void (*leave)(void *watcher, void *call, int64_t executed, bool completed);
    void *watcher;
};

// Another thread may read this during the run.
struct count_status {
    const char *_Atomic refusal;     // what the machine refused the engine that was tried first
    const char *_Atomic slow_engine; // the engine's name, if it stops for every block
    _Atomic int64_t executed;        // so far, by such an engine
};

struct count_options {
    enum engine_choice engine;
    bool trial; // only sets `status`, giving way as ENGINE_AUTO does, and kills the program
    struct count_status *status;
    bool totals;
    const struct geometry *geometry;       // of the caches to simulate, or NULL
    const struct syscall_watcher *watcher; // or NULL
    const struct call_watcher *calls;      // or NULL
    struct region_set *regions;            // or NULL
    struct collector_hooks *passenger;     // a sampler that rides along, or NULL
};

// Runs the program once. Sets `engine` in the row `run`, and fills `processes`, `threads`, `spans`,
// `thread_spans`, `edges` and `totals`. A profile takes one counted run.
void count_program(const struct launch *launch, const struct count_options *options,
                   struct modules *modules, struct profile *profile, row_id run,
                   struct outcome *outcome);
