// What the files behind passes.h share: the passes that each thread has open.
#pragma once

#include "count/passes.h"
#include "region/nesting.h"

struct cost {
    int64_t executed, branches;
};

struct pass {
    const struct boundary *boundary; // at which it began
    uint32_t sp;                     // after the function's return, or at the marker
    uint32_t frameless_calls;        // that it has open, and that will return with the same `sp`
    uint32_t callee_sp;
    bool in_callee;
    struct cost before;
    void *call; // the watcher's
    bool due;   // the watcher is to see it, at the stop that comes now
};

struct thread_passes {
    VEC(struct pass) open;        // outermost first
    VEC(struct nesting) nestings; // by region; a function uses only `open`
    VEC(uint64_t) countdowns;     // calls that the watcher lets pass
    int open_regions;
    uint32_t last_sp;                // after the last call, return or jump between functions
    const struct boundary *resolver; // has just returned
};

struct passes {
    struct counter *counter;
    struct region_set *regions;
    const struct call_watcher *calls;
    bool narrows, all_threads;

    struct pool pool;
    struct map points, scanned;        // by place, and by module
    VEC(const struct point *) watched; // by countdown
    int open_regions;
    struct cost of_ended_threads;
    bool catching_up;
};

static inline bool is_marker(const struct boundary *boundary)
{
    return boundary->kind != BOUNDARY_FUNCTION;
}

static inline bool is_region(const struct boundary *boundary)
{
    return boundary->region && !boundary->indirect;
}

static inline bool is_watched(const struct boundary *boundary)
{
    return !boundary->region && !boundary->indirect;
}

// passes.c: follows control until it leaves a pass.

// The result lasts until the thread's next pass opens or closes.
struct pass *pass_open(struct counted_thread *thread, const struct boundary *boundary, uint32_t sp);
void pass_close(struct counted_thread *thread, struct pass *slot, bool finished);
// A loop or a signal can bring a thread back to the entry of a call that is under way.
bool pass_is_under_way(const struct counted_thread *thread, const struct boundary *boundary,
                       uint32_t sp);

// points.c: where passes begin.

// For `struct spans`.
const struct point *points_at(void *passes, struct place place, bool *alone);
bool points_stop_at_entry(const struct passes *passes, const struct boundary *boundary);
// The thread has just returned from the resolver of an indirect function.
void points_add_resolved(struct counted_thread *thread, const struct point *resolver);

// region_passes.c: what is inside the regions, and what each pass costs.

// Puts the thread inside or outside, as the open regions now have it.
void region_passes_cross_if_due(struct counted_thread *thread);
void region_passes_on_marker(struct counted_thread *thread, struct span *span,
                             const struct boundary *boundary, uint32_t sp);
// `sp` is as it will be after the function's return.
void region_passes_on_entry(struct counted_thread *thread, const struct span *span,
                            const struct boundary *boundary, uint32_t sp);
void region_passes_note_way_out(struct region_set *regions, const struct pass *pass,
                                const struct span *from, const struct span *to, uint32_t sp);
void region_passes_on_close(struct counted_thread *thread, const struct pass *pass, bool finished);
// Completes the `regions` table, after the last thread.
void region_passes_finish(struct passes *passes);

// watched_calls.c: which calls the watcher sees.

void watched_calls_on_entry(struct counted_thread *thread, const struct point *point, uint32_t sp);
void watched_calls_on_stop(struct counted_thread *thread, const struct span *span,
                           const struct point *point);
void watched_calls_on_close(struct counted_thread *thread, const struct pass *pass, bool finished);
void watched_calls_finish_thread(struct counted_thread *thread);
