// Keeps the phrases of an address space, and follows them.
#include <string.h>
#include <sys/param.h>

#include "sim/batch.h"

enum { SLOT_BITS = 16, MISSES_TO_LEARN = 16 };
enum { PHRASE_TIME = MOST_LINES * TICK, CALM_TIME = 512 * PHRASE_TIME };
// Where more than one in WORTHWHILE is unusual, phrases lose time, and go unused for a while.
enum { WORTHWHILE = 4, MOST_LOSS = 64 * WORTHWHILE, BATCHES_WITHOUT = 32 };

static void cool(struct phrase *phrase, uint64_t *used)
{
    for (size_t index = 0; phrase->used && index < phrase->line_count; index++)
        used[phrase->lines[index]] =
            MAX(used[phrase->lines[index]], phrase->used + (index + 1) * TICK);
    phrase->runs -= phrase->credit;
    phrase->used = phrase->credit = 0;
}

void phrases_cool(struct sim_thread *thread)
{
    struct phrase_book *book = &thread->passages->book;
    VEC_EACH (phrase, &book->warm) {
        cool(*phrase, thread->hierarchy.l1i.used.items);
        (*phrase)->warm = false;
    }
    book->warm.count = 0;
}

static void flush(struct sim_thread *thread, struct phrase *phrase)
{
    if (phrase->warm)
        cool(phrase, thread->hierarchy.l1i.used.items);
    for (size_t run = 0; phrase->runs && run < PHRASE_RUNS; run++) {
        thread->passages->briefs[phrase->numbers[run]].tally +=
            phrase->runs + phrase->wrong[run] * TALLY_WRONG;
        phrase->wrong[run] = 0;
    }
    phrase->runs = 0;
}

void phrases_collect(struct sim_thread *thread)
{
    struct phrase_book *book = &thread->passages->book;
    phrases_cool(thread);
    VEC_EACH (phrase, &book->active) {
        flush(thread, *phrase);
        (*phrase)->active = false;
    }
    book->active.count = book->disturbed = 0;
}

void phrases_free(struct phrase_book *book)
{
    free_aligned(book->phrases);
    free(book->slots);
    free(book->misses);
    VEC_FREE(&book->active);
    VEC_FREE(&book->warm);
}

static inline size_t slot_for(const uint32_t *numbers)
{
    static const uint64_t factors[] = {0x87c37b91114253d5, 0xc2b2ae3d27d4eb4f, 0xff51afd7ed558ccd,
                                       0xc4ceb9fe1a85ec53};
    uint64_t sum = 0;
#pragma GCC unroll 4
    for (size_t index = 0; index < COUNT_OF(factors); index++) {
        uint64_t pair;
        memcpy(&pair, numbers + 2 * index, sizeof pair);
        sum += pair * factors[index];
    }
    return sum >> (64 - SLOT_BITS);
}

INLINED bool matches(const struct phrase *phrase, const uint32_t *numbers)
{
    typedef uint64_t half __attribute__((vector_size(16), aligned(4), may_alias));
    const half *one = (const half *)phrase->numbers, *other = (const half *)numbers;
    half difference = (one[0] ^ other[0]) | (one[1] ^ other[1]);
    return !(difference[0] | difference[1]);
}

// All are looked up first, so that the real caches can fetch them side by side.
static void look_up(const struct phrase_book *book, const uint32_t *numbers, struct phrase **found,
                    size_t count)
{
    for (size_t index = 0; index < count; index++, numbers += PHRASE_RUNS) {
        __builtin_prefetch(numbers + BATCH);
        struct phrase *phrase = found[index] = &book->phrases[book->slots[slot_for(numbers)]];
#pragma GCC unroll 4
        for (size_t offset = 0; offset < offsetof(struct phrase, labels[USUAL_LABELS]);
             offset += REAL_LINE)
            __builtin_prefetch((char *)phrase + offset);
    }
}

static inline bool use_line(uint64_t *used, const struct phrase *phrase, size_t index,
                            uint64_t clock)
{
    uint64_t *time = &used[phrase->lines[index]];
    if (RARELY(*time < PRESENT))
        return false;
    *time = clock + (index + 1) * TICK;
    return true;
}

// Gives a phrase credit, if its lines are present. Otherwise it has only used some that its runs
// will use again before they miss.
INLINED bool give_credit(struct sim_thread *thread, struct phrase *phrase, uint64_t clock)
{
    uint64_t *used = thread->hierarchy.l1i.used.items;
    if (RARELY(!phrase->active) || RARELY(phrase->runs == MOST_RUNS))
        return false;
#pragma GCC unroll 8
    for (size_t index = 0; index < USUAL_LINES; index++)
        if (!use_line(used, phrase, index, clock))
            return false;
    for (size_t index = USUAL_LINES; RARELY(index < phrase->line_count); index++)
        if (!use_line(used, phrase, index, clock))
            return false;

    struct phrase_book *book = &thread->passages->book;
    if (!phrase->warm && clock > book->disturbed + CALM_TIME) {
        phrase->warm = true;
        book->warm.items[book->warm.count++] = phrase;
    }
    phrase->credit = phrase->warm ? MOST_RUNS - phrase->runs : 1;
    phrase->runs += phrase->credit;
    return true;
}

static inline run_vector choose_counters(const struct phrase *phrase, uint32_t *history)
{
    run_vector counters = phrase->counters ^ phrase->shifts * (uint16_t)*history;
    *history = *history * phrase->shifts[PHRASE_RUNS] + phrase->counters[PHRASE_RUNS];
    return counters;
}

INLINED void predict(struct predictor *predictor, struct phrase *phrase, const run_vector *counters)
{
    uint64_t wrong = 0;
#pragma GCC unroll 7
    for (size_t run = 0; run < PHRASE_RUNS; run++)
        wrong = wrong * 2 +
                predict_direction(predictor, ((const uint16_t *)counters)[run], phrase->rules[run]);
    const run_vector bits = (run_vector){64, 32, 16, 8, 4, 2, 1} * RULE_WRONG;
    phrase->wrong -= (run_vector)((bits & (uint16_t)wrong) == bits);
}

static inline uint16_t *list_indirects(uint16_t *list, const struct phrase *phrase, size_t first)
{
    typedef uint8_t bytes __attribute__((vector_size(8), may_alias));
    run_vector runs =
        __builtin_convertvector(*(bytes *)phrase->indirects, run_vector) + (uint16_t)first;
    size_t count = phrase->indirect_count;
    memcpy(list, &runs, sizeof runs);
    return list + count;
}

// Returns the first phrase from `next` on that is unknown or has code to fetch, or else `end`.
TUNED static size_t follow_usual(struct batch *batch, struct phrase *const *found, size_t next,
                                 size_t end)
{
    struct sim_thread *thread = batch->thread;
    uint64_t clock = thread->hierarchy.l1i.clock;
    uint32_t history = thread->predictor.history;
    word_label *labels = batch->labels + batch->labelled;
    uint16_t *indirects = batch->indirects + batch->indirect_count;
    size_t start = next;
    run_vector counters[BATCH / PHRASE_RUNS];
    for (; next < end; next++, clock += PHRASE_TIME) {
        struct phrase *phrase = found[next];
        if (RARELY(!matches(phrase, batch->numbers + next * PHRASE_RUNS)) ||
            (RARELY(!phrase->credit) && !give_credit(thread, phrase, clock)))
            break;
        phrase->credit--;
        phrase->used = clock;
        counters[next] = choose_counters(phrase, &history);
        indirects = list_indirects(indirects, phrase, next * PHRASE_RUNS);
        copy_wide(labels, phrase->labels, USUAL_LABELS * sizeof *labels);
        if (RARELY(phrase->words > USUAL_LABELS))
            copy_wide(labels + USUAL_LABELS, phrase->labels + USUAL_LABELS,
                      (MOST_LABELS - USUAL_LABELS) * sizeof *labels);
        __builtin_prefetch(batch->words + (labels - batch->labels) + WORDS_PREFETCHED);
        labels += phrase->words;
    }
    for (size_t index = start; index < next; index++)
        predict(&thread->predictor, found[index], &counters[index]);
    thread->hierarchy.l1i.clock = clock + PHRASE_TIME;
    thread->predictor.history = history;
    batch->labelled = labels - batch->labels;
    batch->indirect_count = indirects - batch->indirects;
    return next;
}

static void learn_if_frequent(struct sim_thread *thread, const uint32_t *numbers)
{
    struct phrase_book *book = &thread->passages->book;
    size_t slot = slot_for(numbers);
    if (++book->misses[slot] < MISSES_TO_LEARN)
        return;
    book->misses[slot] = 0;
    if (!book->slots[slot] && book->count < 1 << SLOT_BITS)
        book->slots[slot] = book->count++;
    if (!book->slots[slot])
        return;
    flush(thread, &book->phrases[book->slots[slot]]);
    phrase_learn(&book->phrases[book->slots[slot]], thread, numbers);
}

// Going through the code run by run also readies the passages, as they must be before a phrase can
// stand for them.
static void follow_unusual(struct batch *batch, struct phrase *phrase, size_t first)
{
    struct sim_thread *thread = batch->thread;
    if (!matches(phrase, batch->numbers + first)) {
        follow_branches(batch, first, PHRASE_RUNS);
        follow_code(batch, first, PHRASE_RUNS);
        return learn_if_frequent(thread, batch->numbers + first);
    }
    follow_code(batch, first, PHRASE_RUNS);
    if (!phrase->active)
        VEC_PUSH(&thread->passages->book.active, phrase);
    phrase->active = true;
    if (phrase->runs == MOST_RUNS)
        flush(thread, phrase);
    phrase->runs++;
    uint32_t history = thread->predictor.history;
    run_vector counters = choose_counters(phrase, &history);
    thread->predictor.history = history;
    predict(&thread->predictor, phrase, &counters);
    batch->indirect_count =
        list_indirects(batch->indirects + batch->indirect_count, phrase, first) - batch->indirects;
}

size_t follow_phrases(struct batch *batch, size_t runs)
{
    struct phrase_book *book = &batch->thread->passages->book;
    size_t count = runs / PHRASE_RUNS;
    if (!count || (book->batches_without && book->batches_without--))
        return 0;
    if (!book->slots) {
        book->phrases = allocate_aligned(sizeof *book->phrases << SLOT_BITS);
        book->phrases[book->count++] = (struct phrase){.numbers = {UINT32_MAX}};
        book->slots = allocate(sizeof *book->slots << SLOT_BITS);
        book->misses = allocate(1 << SLOT_BITS);
    }
    VEC_RESERVE(&book->warm, book->warm.count + count);
    struct phrase *found[BATCH / PHRASE_RUNS];
    look_up(book, batch->numbers, found, count);
    for (size_t next = 0; (next = follow_usual(batch, found, next, count)) < count; next++) {
        follow_unusual(batch, found[next], next * PHRASE_RUNS);
        book->loss += WORTHWHILE;
    }
    book->loss -= MIN(book->loss, count);
    if (book->loss > MOST_LOSS) {
        book->loss = MOST_LOSS;
        book->batches_without = BATCHES_WITHOUT;
    }
    return count * PHRASE_RUNS;
}
