// Calls of watched functions. The watcher sees one, and says how many are to pass before the next.
#include "arch/lane.h"
#include "count/open_passes.h"

static uint64_t *countdown_of(struct counted_thread *thread, const struct point *point)
{
    while (thread->passes->countdowns.count <= point->countdown)
        VEC_PUSH(&thread->passes->countdowns, 0);
    return &thread->passes->countdowns.items[point->countdown];
}

// Calls that pass unseen are followed too, or a loop back to the entry would look like another.
void watched_calls_on_entry(struct counted_thread *thread, const struct point *point, uint32_t sp)
{
    if (thread->outside || pass_is_under_way(thread, &point->boundary, sp))
        return;
    uint64_t *countdown = countdown_of(thread, point);
    pass_open(thread, &point->boundary, sp)->due = !*countdown;
    *countdown -= *countdown > 0;
}

void watched_calls_on_stop(struct counted_thread *thread, const struct span *span,
                           const struct point *point)
{
    const struct call_watcher *calls = thread->counter->passes->calls;
    const struct engine *engine = thread->counter->engine;
    uint64_t *countdown = countdown_of(thread, point);
    struct pass *pass = thread->passes->open.count ? &VEC_LAST(&thread->passes->open) : NULL;
    if (pass && pass->due) {
        pass->due = false;
        pass->call = calls->enter(calls->watcher, thread->thread, point->chosen,
                                  thread_pc(thread) - span->place.address, countdown);
    }
    if (engine->set_countdown && point->countdown < COUNTDOWN_LIMIT)
        engine->set_countdown(thread, point->countdown, *countdown);
}

void watched_calls_on_close(struct counted_thread *thread, const struct pass *pass, bool finished)
{
    const struct call_watcher *calls = thread->counter->passes->calls;
    if (pass->call)
        calls->leave(calls->watcher, pass->call, thread->executed - pass->before.executed,
                     finished);
}

void watched_calls_finish_thread(struct counted_thread *thread)
{
    const struct passes *passes = thread->counter->passes;
    for (size_t index = 0; index < thread->passes->countdowns.count; index++)
        passes->calls->return_passes(passes->calls->watcher, thread->thread,
                                     passes->watched.items[index]->chosen,
                                     thread->passes->countdowns.items[index]);
    VEC_FREE(&thread->passes->countdowns);
}
