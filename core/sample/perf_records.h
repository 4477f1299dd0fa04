// The records in a perf ring, as perf_ask_for_samples makes the kernel lay them out.
#pragma once

#include "arch/sampling.h"
#include "sample/event_names.h"

struct sample_record {
    struct perf_event_header header;
    uint64_t id, ip;
    uint32_t pid, tid;
    uint64_t time, period;
    uint64_t abi; // if it is 0, the rest is absent
    uint64_t registers[__builtin_popcountll(PERF_REGISTER_MASK)];
    uint64_t stack_room;
    uint8_t stack[]; // followed by how much of the room is filled
};

struct mmap_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct comm_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

// A fork or an exit.
struct task_record {
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

// Ends every record but a sample.
struct record_trailer {
    uint32_t pid, tid;
    uint64_t time, id;
};
