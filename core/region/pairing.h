// Adds what a native run measured to the captures of the counted run.
//
// The Nth pass of a thread is the same pass in both runs, provided that each thread made as many
// passes through the region. If not, the native passes become captures of their own.
#pragma once

#include "region/counters.h"

struct measured_pass {
    struct capture_row values; // nil where not measured; `thread` is its place in order of creation
    int64_t number;
};

struct pairing {
    struct profile *profile;
    const struct counter_choice *counters; // or NULL
    VEC(struct measured_pass) passes;
    VEC(struct event_count) events; // by pass, then by counter
    struct map totals;              // by region and thread
    struct map incomplete;          // the regions with passes that were not seen
};

// The caller fills in the values. NULL past the limit.
struct capture_row *pairing_add(struct pairing *pairing, row_id region, row_id thread,
                                int64_t number, const struct event_count *events);
void pairing_add_total(struct pairing *pairing, row_id region, row_id thread, int64_t passes);

// Fills `captures` and `capture_events`.
void pairing_save(struct pairing *pairing);
void pairing_free(struct pairing *pairing);
