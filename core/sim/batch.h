// Runs are followed a batch at a time: their conditional branches and code first, and then their
// data and indirect branches. While all hits, no step takes a branch that depends on what the
// program did: the real CPU would mispredict it, and that costs more than the work.
#pragma once

#include "sim/phrase.h"

// The feed comes from another core. It is asked for early, and in every step.
enum { WORDS_PREFETCHED = 448 };
enum { BATCH = 64 * PHRASE_RUNS };

struct batch {
    struct sim_thread *thread;
    const uint32_t *numbers;
    const uint64_t *words;
    size_t labelled;                   // words
    const struct code_miss *code_miss; // the next to pass on
    size_t indirect_count;
    uint16_t indirects[BATCH + PHRASE_NUMBERS]; // the runs that end in one
    word_label labels[BATCH * MOST_PASSAGE_WORDS + 1];
};
_Static_assert(BATCH <= UINT16_MAX, "the runs can be numbered");

// branches.c

// Tallies `count` runs, from the one at `first` on. Each is told where it led by the next number.
void follow_branches(struct batch *batch, size_t first, size_t count);
void follow_indirects(struct batch *batch);

// code.c

// Fetches the code of those runs, and labels their words.
void follow_code(struct batch *batch, size_t first, size_t count);
// The same, for the first instructions of one run.
void follow_code_partly(struct batch *batch, size_t run, uint32_t instructions);
// Code and data meet in the lower levels. Once all is fetched, the first of these finds where each
// miss belongs among the words, and the second passes on those that come before a word.
void place_code_misses(struct batch *batch);
void pass_code_misses(struct batch *batch, size_t word);

// phrases.c

// Does what follow_branches and follow_code would, for some of the batch's first `runs`. Returns
// how many.
size_t follow_phrases(struct batch *batch, size_t runs);

// data.c

// Simulates the first operands of those that share a word.
void follow_series(struct sim_thread *thread, const struct operand *first, size_t count,
                   uint64_t word);
// Simulates the labelled words before `end`.
void follow_data(struct batch *batch, size_t end);
