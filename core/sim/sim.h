// The simulator of caches, TLBs and branch prediction. It follows what each thread feeds it, and
// its results do not depend on how the instructions were divided into passages.
#pragma once

#include "sim/geometry.h"
#include "sim/passage.h"

struct sim;
struct sim_thread;

struct sim *sim_new(const struct geometry *geometry, struct profile *profile);
// Completes the `caches` and `misses` tables, once every thread has finished.
void sim_finish(struct sim *sim);

// A thread starts with empty caches. `space` numbers its address space.
struct sim_thread *sim_thread_new(struct sim *sim, struct passages *passages, uint32_t space);
void sim_thread_finish(struct sim_thread *thread, row_id row);

// For the runs that follow: registers_thread_base.
void sim_set_thread_base(struct sim_thread *thread, uint64_t base);
// Runs that do not count still pass through the caches and the predictor.
void sim_set_counting(struct sim_thread *thread, bool counting);

// The simulator reads this far past the last of several numbers, and past the last word.
enum { NUMBERS_READ_AHEAD = 32, WORDS_READ_AHEAD = 1 };

// Follows a run of each of these passages, at least one, and returns the words after theirs.
const uint64_t *sim_follow(struct sim_thread *thread, const uint32_t *numbers, size_t count,
                           const uint64_t *words);
// Follows a run of only `done` instructions. If the next has `begun` and is a string instruction,
// that is followed as far as it got.
void sim_follow_part(struct sim_thread *thread, uint32_t number, const uint64_t *words,
                     uint32_t done, bool begun);
// Says where the last run led, when the next one may not start there.
void sim_arrive(struct sim_thread *thread, remote_address address);

// Makes a passage's words from its record, as copied code does.
void sim_make_words(const struct sim_thread *thread, uint32_t number, uint64_t *record,
                    uint64_t *words);
