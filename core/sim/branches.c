// Follows the branches of runs, one run at a time.

#include "sim/batch.h"

// Returns what to add to the tally.
INLINED uint64_t follow_direction(struct predictor *predictor, uint32_t *history,
                                  const struct brief *from, uint32_t to)
{
    uint32_t outcome = outcome_of(from, to), mask = from->history_mask;
    uint32_t wrong =
        predict_direction(predictor, (from->branch ^ *history) & mask, rule_for(outcome));
    *history += (*history + outcome) & mask;
    return wrong * (TALLY_WRONG / RULE_WRONG);
}

static inline void follow_target(struct predictor *predictor, uint32_t *path, struct brief *from,
                                 uint32_t to)
{
    from->tally += mispredicts_target(predictor, path, from->branch, to) * TALLY_WRONG;
}

void sim_arrive(struct sim_thread *thread, remote_address address)
{
    results_mount(thread->sim, thread);
    struct brief *from = &thread->passages->briefs[thread->last];
    from->tally += follow_direction(&thread->predictor, &thread->predictor.history, from, address);
    if (from->indirect)
        follow_target(&thread->predictor, &thread->predictor.path, from, address);
    thread->last = 0;
}

TUNED void follow_branches(struct batch *batch, size_t first, size_t count)
{
    struct sim_thread *thread = batch->thread;
    const struct passages passages = *thread->passages;
    const uint32_t *numbers = batch->numbers;
    struct brief *from = brief_of(&passages, numbers[first]);
    uint32_t history = thread->predictor.history;
    size_t indirects = batch->indirect_count;
    for (size_t run = first; run < first + count; run++) {
        struct brief *to = brief_of(&passages, numbers[run + 1]);
        __builtin_prefetch(passages.briefs + numbers[run + NUMBERS_READ_AHEAD]);
        batch->indirects[indirects] = run;
        indirects += from->indirect;
        from->tally += 1 + follow_direction(&thread->predictor, &history, from, to->start);
        from = to;
    }
    thread->predictor.history = history;
    batch->indirect_count = indirects;
}

TUNED void follow_indirects(struct batch *batch)
{
    struct brief *briefs = batch->thread->passages->briefs;
    struct predictor *predictor = &batch->thread->predictor;
    const uint32_t *numbers = batch->numbers;
    uint32_t path = predictor->path;
    for (const uint16_t *run = batch->indirects, *end = run + batch->indirect_count; run < end;
         run++)
        follow_target(predictor, &path, &briefs[numbers[*run]], briefs[numbers[*run + 1]].start);
    predictor->path = path;
}
