// The open events of one run, and their rings, one for each CPU.
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "sample/perf_events.h"

struct ring {
    int descriptor;
    struct perf_event_mmap_page *control;
    uint64_t head, tail;
    uint64_t next_time; // of the record at `tail`, if that is before `head`
};

struct open_event {
    size_t index; // among the named events; one past them for the count of instructions
    int descriptor;
};

struct perf_rings {
    VEC(struct ring) rings;
    size_t ring_size;
    VEC(struct open_event) open;
    struct map index_by_id; // plus one
    size_t event_count;
    uint64_t horizon;  // the time up to which records are being read
    struct ring *lent; // the ring of the record that was last handed out
};

// Opens events that start when `pid` executes a program, and follow its threads and children.
// The first also reports mappings and tasks. Returns 0 or an errno.
int perf_rings_open(struct perf_rings *rings, const struct named_event *events, size_t count,
                    pid_t pid);
void perf_rings_close(struct perf_rings *rings);

// Takes in what has been written so far. perf_rings_next then gives it in time order, and NULL at
// the end. A record is valid until the next call.
void perf_rings_catch_up(struct perf_rings *rings);
const struct perf_event_header *perf_rings_next(struct perf_rings *rings);
// Whether the ring of the current record is close to losing some.
bool perf_rings_crowded(const struct perf_rings *rings);

size_t perf_rings_event_index(const struct perf_rings *rings, uint64_t id);

struct event_total {
    uint64_t count;
    uint64_t running_ns; // less than the program's CPU time when events take turns on a counter
};

struct event_total perf_rings_total(const struct perf_rings *rings, size_t index);
