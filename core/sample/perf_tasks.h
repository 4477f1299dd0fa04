// The threads and processes of an untraced program, as its perf records tell of them.
#pragma once

#include "sample/live_stack.h"
#include "sample/perf_records.h"
#include "sample/recorder.h"

struct perf_process {
    pid_t pid;
    row_id row;
    int threads;
    bool awaits_path; // it has executed a program, whose file is the next that it maps
    struct code_map code;
    uint64_t losses_seen;
};

struct perf_thread {
    pid_t tid;
    row_id row;
    struct perf_process *process;
    struct known_stack deep_stack;
};

// Set `recorder` and zero the rest.
struct perf_tasks {
    struct recorder *recorder;
    struct map threads, processes; // by id
    uint64_t losses;               // how often records were lost
};

// Adds the thread and its process if they are new.
struct perf_thread *perf_tasks_find(struct perf_tasks *tasks, pid_t pid, pid_t tid);
// Learns from a fork, exit, comm or mmap record, and ignores any other.
void perf_tasks_update(struct perf_tasks *tasks, const struct perf_event_header *record);
void perf_tasks_free(struct perf_tasks *tasks);
