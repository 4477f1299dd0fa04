// Passes through regions, and calls that someone watches, as the counted run sees them.
//
// Both begin and end only between spans. An engine reports each step from one span to the next,
// perhaps long after the thread took it, and counts a span unless the thread is `outside`.
#pragma once

#include "count/engine.h"

// What happens at the start of a span.
struct point {
    struct boundary boundary; // a watched call has no region
    struct point *next;       // at the same place

    // For a watched call.
    struct place chosen; // the function, or its resolver
    uint32_t countdown;  // its number among them
};

struct passes *passes_new(struct counter *counter, struct region_set *regions,
                          const struct call_watcher *calls);
void passes_free(struct passes *passes);

void passes_start_thread(struct counted_thread *thread);
// Ends the passes that are still open. The thread's counts must be up to date.
void passes_finish_thread(struct counted_thread *thread);

// The thread has completed `from`, and has this stack pointer on its way to `to`, which may be
// NULL. Returns whether the way there lies inside. It is enough to report the steps from a point,
// and, unless the thread is idle, those that are `heard` as totals_must_hear says.
bool passes_leave_span(struct counted_thread *thread, struct span *from, const struct span *to,
                       uint32_t sp, bool heard);
void passes_arrive(struct counted_thread *thread, const struct span *span, uint32_t sp);

// Whether the thread is outside, with nothing open, and stays so until it comes to a point.
bool passes_is_idle(const struct counted_thread *thread);
bool passes_cover_all_threads(const struct passes *passes);
// Whether another thread has opened or closed a region that covers this one.
bool passes_is_overtaken(const struct counted_thread *thread);

// Whether a thread must stop on its way between these spans. `from` is NULL for a return.
bool passes_must_stop(const struct passes *passes, const struct span *from, const struct span *to);
// The entry of a watched function, which a thread must stop at when its countdown has run out.
const struct point *passes_watched_point(const struct span *span);
// The thread is stopped at the start of this span, where it has arrived, with native registers.
void passes_on_stop(struct counted_thread *thread, const struct span *span);

// Finds the points in the code that the thread has mapped at which a region can open.
void passes_find_entrances(struct counted_thread *thread, address_list *entrances);
