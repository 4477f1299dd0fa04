// A phrase is a few runs in a row, as programs repeat them. It has what they need worked out
// beforehand, and in a fixed size, so that it takes less time than they would.
#pragma once

#include "sim/state.h"

enum { PHRASE_RUNS = 7, PHRASE_NUMBERS = PHRASE_RUNS + 1 }; // the last tells where it led
enum { USUAL_LINES = 8, MOST_LINES = 14, USUAL_LABELS = 32, MOST_LABELS = 64 };
enum { MOST_RUNS = UINT16_MAX };

typedef uint16_t run_vector __attribute__((vector_size(16))); // an element for each run

// While no line of code is replaced, a phrase stays warm: its lines are known to be present, and
// only `used` says when it used them.
struct phrase {
    _Alignas(64) uint32_t numbers[PHRASE_NUMBERS];
    // A run's counter is at `counters ^ history * shifts`. After the runs' comes the next history.
    run_vector counters, shifts;
    run_vector wrong;
    uint32_t rules[PHRASE_RUNS];
    uint16_t credit; // how many of the `runs` that it counts are still to come
    uint8_t words, indirect_count;
    uint8_t indirects[PHRASE_NUMBERS]; // the runs that end in one
    uint64_t used;

    word_label labels[MOST_LABELS];
    uint32_t lines[MOST_LINES]; // in the order of their use; none if they or the labels do not fit
    uint16_t runs;
    uint8_t line_count;
    bool active, warm;
};

// Works out all but its state.
void phrase_learn(struct phrase *phrase, const struct sim_thread *thread, const uint32_t *numbers);
