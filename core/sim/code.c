// Fetches the code of runs, one run at a time.
#include <string.h>

#include "sim/batch.h"

INLINED void fetch_line(struct batch *batch, size_t run, uint32_t line, size_t fetch)
{
    struct sim_thread *thread = batch->thread;
    struct code_level *l1i = &thread->hierarchy.l1i;
    if (l1i->used.items[line] < PRESENT) {
        struct passage *passage = thread->passages->all.items[batch->numbers[run]];
        __builtin_prefetch(passage);
        __builtin_prefetch(&passage->fetches[fetch].counts);
        VEC_PUSH(&thread->sim->code_misses,
                 (struct code_miss){passage, fetch, run, batch->labelled});
        phrases_disturb(thread);
        code_level_take(l1i, line);
    }
    l1i->used.items[line] = l1i->clock += TICK;
}

TUNED void follow_code_partly(struct batch *batch, size_t run, uint32_t instructions)
{
    struct passage *passage = batch->thread->passages->all.items[batch->numbers[run]];
    const struct brief *brief = &batch->thread->passages->briefs[batch->numbers[run]];
    if (RARELY(!passage->active))
        results_activate(batch->thread, passage);
    word_label *labels = batch->labels + batch->labelled;
    memcpy(labels, brief->labels, sizeof brief->labels);
    for (size_t word = BRIEF_LABELS; word < brief->words; word += BRIEF_LABELS)
        memcpy(labels + word, passage_labels(passage) + word, sizeof brief->labels);
    for (size_t fetch = 0;
         fetch < passage->fetch_count && passage->fetches[fetch].instruction < instructions;
         fetch++)
        fetch_line(batch, run, passage->fetches[fetch].line, fetch);
    batch->labelled += brief->words;
}

// Returns the first run that misses or whose brief is not enough, or `end`.
INLINED size_t follow_code_hits(struct batch *batch, size_t run, size_t end)
{
    const uint32_t *numbers = batch->numbers;
    const struct brief *briefs = batch->thread->passages->briefs;
    struct code_level *l1i = &batch->thread->hierarchy.l1i;
    uint64_t *used = l1i->used.items, clock = l1i->clock;
    size_t labelled = batch->labelled;
    for (; run < end; run++) {
        const struct brief *brief = &briefs[numbers[run]];
        size_t first_line = brief->first_line, last_line = brief->last_line;
        copy_wide(batch->labels + labelled, brief->labels, sizeof brief->labels);
        if (RARELY((used[first_line] & used[last_line]) < PRESENT))
            break;
        used[first_line] = clock += TICK;
        used[last_line] = clock += TICK;
        labelled += brief->words;
    }
    l1i->clock = clock;
    batch->labelled = labelled;
    return run;
}

TUNED void follow_code(struct batch *batch, size_t first, size_t count)
{
    for (size_t run = first, end = first + count; (run = follow_code_hits(batch, run, end)) < end;
         run++) {
        const struct brief *brief = &batch->thread->passages->briefs[batch->numbers[run]];
        if (brief->first_line == NO_CODE_LINE) {
            follow_code_partly(batch, run, MOST_PASSAGE_INSTRUCTIONS);
            continue;
        }
        fetch_line(batch, run, brief->first_line, 0);
        fetch_line(batch, run, brief->last_line, 1);
        batch->labelled += brief->words;
    }
}

void place_code_misses(struct batch *batch)
{
    struct sim *sim = batch->thread->sim;
    VEC_EACH (miss, &sim->code_misses) {
        struct fetch *fetch = &miss->passage->fetches[miss->fetch];
        if (RARELY(!fetch->counts))
            fetch->counts = counts_at(batch->thread, miss->passage, fetch->offset);
        miss->word += fetch->words_before;
    }
    VEC_PUSH(&sim->code_misses, (struct code_miss){.word = UINT32_MAX});
    batch->code_miss = sim->code_misses.items;
    sim->code_misses.count = 0;
}

void pass_code_misses(struct batch *batch, size_t word)
{
    const struct code_miss *miss = batch->code_miss;
    for (const struct cache_counts *before = NULL; miss->word <= word; miss++) {
        const struct fetch *fetch = &miss->passage->fetches[miss->fetch];
        uint64_t first = miss->passage->start + fetch->first;
        bool same = fetch->counts == before && miss->run == miss[-1].run;
        hierarchy_add_misses(&batch->thread->hierarchy, first, first + fetch->bytes - 1,
                             fetch->counts, same ? SAME_ACCESS : CODE_MISS);
        before = fetch->counts;
    }
    batch->code_miss = miss;
}
