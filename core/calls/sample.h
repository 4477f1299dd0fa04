// A uniform sample of a function's calls, for which most calls need not be seen.
//
// Think of each call as drawing a random key; the sample is the calls with the lowest keys. Once it
// is full, only a key below its highest matters, and the number of calls until the next such key
// can be drawn in advance. Each thread does so for itself.
#pragma once

#include "calls/calls.h"
#include "features/features.h"

struct sampled_call {
    double key;
    row_id thread;
    int64_t number;
    int64_t costs[METRIC_COUNT]; // PROFILE_NIL where not measured
    feature_list features;
    bool open, returned, evicted;
};

struct call_sample {
    size_t size;
    VEC(struct sampled_call *) calls;
    double ceiling; // on keys
    unsigned short random[3];
    int64_t total; // of calls
};

// One thread's way through one function's calls. Zeroed at first.
struct call_turn {
    double rarity; // 1 less the ceiling that the next call's key was drawn under
    int64_t calls; // up to the next, exclusive
};

void sample_start(struct call_sample *sample, size_t size);
// For a call whose turn it is. Returns NULL unless it joins the sample. The thread is to let the
// next `*passes` calls go by.
struct sampled_call *sample_offer(struct call_sample *sample, struct call_turn *turn, row_id thread,
                                  uint64_t *passes);
// `call` is not to be used afterwards.
void sample_close_call(struct sampled_call *call, bool returned);
// Adds the series and its calls to the profile, and empties the sample.
void sample_save(struct call_sample *sample, struct profile *profile,
                 struct call_series_row series);
