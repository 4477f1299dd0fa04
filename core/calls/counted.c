// Exact instructions, from the counted run.
#include "calls/watched.h"

static void choose(void *calls, struct module *module, function_list *chosen)
{
    VEC_EACH (function, calls_choose(calls, module)) {
        VEC_PUSH(chosen, *function);
        VEC_LAST(chosen).name = NULL;
    }
}

static void *enter(void *calls, struct thread *thread, struct place chosen, uint64_t bias,
                   uint64_t *passes)
{
    return calls_offer(calls, calls_entry_at(calls, chosen), thread, bias, passes);
}

static void return_passes(void *calls, struct thread *thread, struct place chosen, uint64_t unused)
{
    calls_return_passes(calls, calls_entry_at(calls, chosen), thread->row, unused);
}

static void leave(void *calls, void *call, int64_t executed, bool completed)
{
    (void)calls;
    ((struct sampled_call *)call)->costs[METRIC_EXECUTED] = executed;
    sample_close_call(call, completed);
}

const struct call_watcher *calls_begin_counted_run(struct calls *calls, row_id run)
{
    calls_begin_run(calls, run, METRIC_BIT(EXECUTED));
    calls->watcher = (struct call_watcher){choose, enter, return_passes, leave, calls};
    return &calls->watcher;
}
