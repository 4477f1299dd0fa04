// Follows the branches and the code of runs, one run at a time.
#include <string.h>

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

void follow_indirects(struct batch *batch)
{
    struct brief *briefs = batch->thread->passages->briefs;
    struct predictor *predictor = &batch->thread->predictor;
    const uint32_t *numbers = batch->numbers;
    uint32_t path = predictor->path;
    for (const uint8_t *run = batch->indirects, *end = run + batch->indirect_count; run < end;
         run++)
        follow_target(predictor, &path, &briefs[numbers[*run]], briefs[numbers[*run + 1]].start);
    predictor->path = path;
}

// Fetches and data meet in the lower levels, so the data before a miss goes first.
static void follow_fetch(struct batch *batch, struct passage *passage, struct fetch *fetch)
{
    struct sim_thread *thread = batch->thread;
    struct code_level *l1i = &thread->hierarchy.l1i;
    const uint32_t *lines = passage_lines(passage) + fetch->line;
    size_t hits = 0;
    for (; hits < fetch->line_count && l1i->used.items[lines[hits]]; hits++)
        l1i->used.items[lines[hits]] = l1i->clock += TICK;
    if (hits == fetch->line_count)
        return;
    follow_data(batch, batch->labelled + fetch->words_before);
    phrases_cool(thread);
    if (!fetch->counts)
        fetch->counts = counts_at(thread, passage, fetch->offset);
    hierarchy_fetch(&thread->hierarchy, passage->start + fetch->offset, fetch->length, lines,
                    fetch->counts);
}

APART void follow_code_partly(struct batch *batch, uint32_t number, uint32_t instructions)
{
    struct passage *passage = batch->thread->passages->all.items[number];
    const struct brief *brief = &batch->thread->passages->briefs[number];
    if (RARELY(!passage->active))
        results_activate(batch->thread, passage);
    word_label *labels = batch->labels + batch->labelled;
    memcpy(labels, brief->labels, sizeof brief->labels);
    for (size_t word = BRIEF_LABELS; word < brief->words; word += BRIEF_LABELS)
        memcpy(labels + word, passage_labels(passage) + word, sizeof brief->labels);
    for (struct fetch *fetch = passage->fetches, *end = fetch + passage->fetch_count;
         fetch < end && fetch->instruction < instructions; fetch++)
        follow_fetch(batch, passage, fetch);
    batch->labelled += brief->words;
}

// Has the real caches fetch the passages whose code is likely to miss.
INLINED void look_ahead(const struct passages *passages, const uint64_t *used,
                        const uint32_t *numbers, size_t count)
{
    uint32_t likely[BATCH];
    size_t found = 0;
    for (size_t run = 0; run < count; run++) {
        const struct brief *brief = &passages->briefs[likely[found] = numbers[run]];
        found += !(used[brief->first_line] & used[brief->last_line]);
    }
    for (size_t index = 0; index < found; index++) {
        __builtin_prefetch(passages->all.items[likely[index]]);
        __builtin_prefetch(passages->all.items[likely[index]]->fetches + 1);
    }
}

// Returns the first number whose brief is not enough, or `end`.
INLINED const uint32_t *follow_code_hits(struct batch *batch, const uint32_t *number,
                                         const uint32_t *end)
{
    const struct brief *briefs = batch->thread->passages->briefs;
    struct code_level *l1i = &batch->thread->hierarchy.l1i;
    uint64_t *used = l1i->used.items, clock = l1i->clock;
    size_t labelled = batch->labelled;
    for (; number < end; number++) {
        const struct brief *brief = &briefs[*number];
        size_t first_line = brief->first_line, last_line = brief->last_line;
        if (RARELY(!(used[first_line] & used[last_line])))
            break;
        used[first_line] = clock += TICK;
        used[last_line] = clock += TICK;
        copy_wide(batch->labels + labelled, brief->labels, sizeof brief->labels);
        labelled += brief->words;
    }
    l1i->clock = clock;
    batch->labelled = labelled;
    return number;
}

TUNED void follow_code(struct batch *batch, size_t first, size_t count)
{
    if (count > PHRASE_RUNS)
        look_ahead(batch->thread->passages, batch->thread->hierarchy.l1i.used.items,
                   batch->numbers + first, count);
    const uint32_t *number = batch->numbers + first, *end = number + count;
    for (; (number = follow_code_hits(batch, number, end)) < end; number++)
        follow_code_partly(batch, *number, MOST_PASSAGE_INSTRUCTIONS);
}
