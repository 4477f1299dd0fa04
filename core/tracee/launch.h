// Starting the program, traced or not, and learning how it ended.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct launch {
    const char *path; // already looked up in PATH
    char *const *argv;
    int streams[3];        // become its standard input, output and error; -1 leaves one as it is
    const cpu_set_t *cpus; // or NULL
};

// Totals over the program and the children that it waited for.
struct outcome {
    int exit_status; // 128+N after signal N
    int signal;      // that ended it, or 0
    int64_t wall_ns, user_ns, system_ns;
    int64_t bytes_read, bytes_written; // -1 where the kernel does not say
};

// A child that waits, just short of exec, for a collector to attach.
struct child {
    pid_t pid;
    const char *path;
    int gate, io_statistics;
    int64_t started_ns;
};

// Notes the signal state that programs are to inherit. Call it first, before changing that state
// or starting threads. From then on SIGCHLD is blocked, for sigtimedwait.
void launch_prepare(void);

struct child launch_start(const struct launch *launch);
void launch_release(struct child *child);

// For a child that is not traced. The job stops and continues with it.
bool launch_has_ended(const struct child *child);
// Waits for the child to end. Ends luacpi with 126 or 127 if its exec failed.
void launch_finish(struct child *child, struct outcome *outcome);

// Ends a child that was never released.
void launch_abandon(struct child *child);
