// Divides runs into batches.
#include <sys/param.h>

#include "sim/batch.h"

static void begin_batch(struct batch *batch, struct sim_thread *thread, const uint32_t *numbers,
                        const uint64_t *words)
{
    batch->thread = thread;
    batch->numbers = numbers;
    batch->words = words;
    batch->labelled = batch->indirect_count = 0;
}

static void begin_following(struct sim_thread *thread, size_t runs, remote_address start)
{
    if (thread->sim->tallied + runs >= TALLY_WRONG)
        results_mount(thread->sim, NULL);
    sim_arrive(thread, start);
    thread->sim->tallied += runs;
    code_level_grow(&thread->hierarchy.l1i, thread->passages->line_sets.items,
                    thread->passages->line_sets.count);
}

const uint64_t *sim_follow(struct sim_thread *thread, const uint32_t *numbers, size_t count,
                           const uint64_t *words)
{
    begin_following(thread, count, brief_of(thread->passages, numbers[0])->start);
    struct batch batch;
    for (size_t done = 0; done < count; done += BATCH) {
        // Where the very last run led is not yet known.
        size_t runs = MIN(count - done, BATCH), branches = MIN(count - done - 1, BATCH);

        begin_batch(&batch, thread, numbers + done, words);
        size_t in_phrases = follow_phrases(&batch, branches);
        follow_branches(&batch, in_phrases, branches - in_phrases);
        follow_code(&batch, in_phrases, runs - in_phrases);
        follow_data(&batch, batch.labelled);
        follow_indirects(&batch);
        words += batch.labelled;
    }
    thread->last = numbers[count - 1];
    thread->passages->briefs[thread->last].tally++;
    hierarchy_settle(&thread->hierarchy);
    return words;
}

static bool has_moved(const struct operand *operand, const uint64_t *words)
{
    const uint64_t *record = words + operand->word - operand->raw_first;
    return operand->access.form == ACCESS_STRING &&
           record[operand->access.base] != record[operand->access.index];
}

void sim_follow_part(struct sim_thread *thread, uint32_t number, const uint64_t *words,
                     uint32_t done, bool begun)
{
    struct passage *passage = thread->passages->all.items[number];
    const struct operand *operands = passage_operands(thread->passages, passage);
    size_t finished = 0;
    while (finished < passage->operand_count && operands[finished].instruction < done)
        finished++;
    size_t next = finished;
    if (begun && next < passage->operand_count && operands[next].instruction == done &&
        has_moved(&operands[next], words)) {
        next += operands[next].series;
        done++;
    }

    struct batch batch;
    begin_following(thread, 0, passage->start);
    begin_batch(&batch, thread, &number, words);
    follow_code_partly(&batch, 0, done);
    size_t first = next; // of those that share the word of the next
    while (first && next < passage->operand_count &&
           operands[first - 1].word == operands[next].word)
        first--;
    follow_data(&batch, next < passage->operand_count ? operands[next].word : batch.labelled);
    if (first < next)
        follow_series(thread, &operands[first], next - first, words[operands[first].word]);
    hierarchy_settle(&thread->hierarchy);
    for (size_t index = 0; index < finished; index++)
        results_add_runs(operands[index].counts, &operands[index].access, 1);
}
