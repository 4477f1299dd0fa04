#include "sim/phrase.h"

#include <string.h>

static void learn_branches(struct phrase *phrase, const struct brief *briefs)
{
    uint16_t history = 0, shift = 1;
    for (size_t run = 0; run < PHRASE_RUNS; run++) {
        const struct brief *from = &briefs[phrase->numbers[run]];
        enum direction outcome = outcome_of(from, briefs[phrase->numbers[run + 1]].start);
        phrase->rules[run] = rule_for(outcome);
        phrase->counters[run] = from->history_mask ? from->branch ^ history : (uint16_t)run;
        if (from->history_mask) {
            phrase->shifts[run] = shift;
            history = history * 2 + outcome;
            shift *= 2;
        }
        if (from->indirect)
            phrase->indirects[phrase->indirect_count++] = run;
    }
    phrase->counters[PHRASE_RUNS] = history;
    phrase->shifts[PHRASE_RUNS] = shift;
}

// A use of the latest line of its set changes nothing. Returns whether the others fit.
static bool learn_lines(struct phrase *phrase, const struct sim_thread *thread)
{
    const uint32_t *sets = thread->passages->line_sets.items;
    size_t count = 0;
    for (size_t run = 0; run < PHRASE_RUNS; run++) {
        const struct passage *passage = thread->passages->all.items[phrase->numbers[run]];
        for (size_t index = 0; index < passage->fetch_count; index++) {
            uint32_t line = passage->fetches[index].line, latest = NO_CODE_LINE;
            for (const uint32_t *used = phrase->lines; used < phrase->lines + count; used++)
                latest = sets[*used] == sets[line] ? *used : latest;
            if (latest == line)
                continue;
            if (count == MOST_LINES)
                return false;
            phrase->lines[count++] = line;
        }
    }
    phrase->line_count = count;
    for (; count && count < USUAL_LINES; count++)
        phrase->lines[count] = phrase->lines[count - 1];
    return true;
}

static bool learn_labels(struct phrase *phrase, const struct passages *passages)
{
    size_t words = 0;
    for (size_t run = 0; run < PHRASE_RUNS; run++) {
        const struct brief *brief = &passages->briefs[phrase->numbers[run]];
        if (words + brief->words > MOST_LABELS)
            return false;
        memcpy(phrase->labels + words, passage_labels(passages->all.items[phrase->numbers[run]]),
               brief->words * sizeof(word_label));
        words += brief->words;
    }
    phrase->words = words;
    return true;
}

void phrase_learn(struct phrase *phrase, const struct sim_thread *thread, const uint32_t *numbers)
{
    *phrase = (struct phrase){.active = phrase->active, .warm = phrase->warm};
    memcpy(phrase->numbers, numbers, sizeof phrase->numbers);
    learn_branches(phrase, thread->passages->briefs);
    if (!learn_labels(phrase, thread->passages) || !learn_lines(phrase, thread))
        phrase->lines[0] = NO_CODE_LINE;
}
