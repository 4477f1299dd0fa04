// A passage is some consecutive instructions, as the simulator sees them. Each time it runs, it
// feeds the simulator its number and some words: the address of each access or, for an instruction
// whose accesses take more working out, the registers that they come from.
//
// The words are made from a record, which has the value of each register that they need.
#pragma once

#include "arch/accesses.h"
#include "arch/instructions.h"
#include "sim/hierarchy.h"

#include "sim/predictor.h"
#include "symbols/modules.h"

enum { RECORD_WORDS = 32, MOST_PASSAGE_WORDS = 32, MOST_PASSAGE_INSTRUCTIONS = 1024 };
enum { NO_WORD, THREAD_BASE_WORD, FIRST_CAPTURED_WORD }; // of a record

// An access whose `base`, `index` and `mask` are words of the record.
// The `index` of a string is its base afterwards.
struct operand {
    struct cache_counts *counts; // of the thread being simulated
    struct access access;
    uint16_t instruction, offset; // within the passage
    uint8_t word;                 // the first that it is fed
    // In the first operand of a word: how many share it. Unless they are fed this part of the
    // record, the word is the address of the last, and the others lie between that and the word
    // before.
    uint8_t series, raw_first, raw_count;
};

// Says what a word is for. The low byte is how many offsets in a line of data leave room for the
// access, or fewer; none if the word is no address. Then comes a flag, then its first operand's
// number.
typedef uint32_t word_label;
enum { MOST_ROOM = UINT8_MAX, IS_SERIES = 1 << 8, OPERAND_SHIFT = 9 };

// A line of code, and the first instruction that reaches into it.
struct fetch {
    struct cache_counts *counts; // of the thread being simulated, once it has missed
    uint32_t line;
    uint16_t instruction, offset;
    uint16_t first; // of its bytes in the line, likewise from the start of the passage
    uint8_t bytes, words_before;
};

// All that most runs of a passage need, in one line of the real cache.
enum { BRIEF_LABELS = 8 };
#define TALLY_WRONG (UINT64_C(1) << 32)
struct brief {
    _Alignas(64) word_label labels[BRIEF_LABELS];
    uint64_t tally; // runs, plus TALLY_WRONG times mispredictions, not yet in the thread's counts
    uint32_t start, end;            // their low halves
    uint32_t first_line, last_line; // NO_CODE_LINE unless it is active and this brief is enough
    uint16_t branch;                // for the predictor
    uint16_t history_mask;          // all ones if it ends in a conditional branch, else 0
    uint8_t words;
    bool indirect;
};

static inline enum direction outcome_of(const struct brief *from, uint32_t to)
{
    return (((to != from->end) ^ NO_OUTCOME) & from->history_mask) ^ NO_OUTCOME;
}

struct passage {
    remote_address start;
    uint32_t number, first_operand;
    uint16_t size, instructions, operand_count, fetch_count;
    bool active; // for the thread being simulated

    struct place place;
    const uint8_t *lengths;
    struct fetch fetches[]; // then the label of each word
};

static inline remote_address passage_end(const struct passage *passage)
{
    return passage->start + passage->size;
}

static inline word_label *passage_labels(const struct passage *passage)
{
    return (word_label *)(passage->fetches + passage->fetch_count);
}

// The phrases that passages have formed; see phrase.h.
struct phrase_book {
    struct phrase *phrases; // the first matches nothing
    size_t count;
    uint16_t *slots; // their indexes, by a hash of their numbers
    uint8_t *misses; // in each slot, since it was filled
    VEC(struct phrase *) active, warm;
    uint64_t disturbed; // when a line of code was last replaced
    size_t loss, batches_without;
};

void phrases_free(struct phrase_book *book);

// The passages of one address space. Number 0 is none.
struct passages {
    struct pool pool;
    const struct geometry *geometry;
    VEC(struct passage *) all;
    struct brief *briefs; // as many
    VEC(struct operand) operands;
    struct map line_numbers; // of the lines of code, from 1 on
    VEC(uint32_t) line_sets; // by number, from 1 on: the first way of the set in L1I
    struct phrase_book book;
};

void passages_open(struct passages *passages, const struct geometry *geometry);
void passages_free(struct passages *passages);

// For a number that comes from the program's memory.
static inline struct brief *brief_of(const struct passages *passages, uint32_t number)
{
    if (number >= passages->all.count)
        fail("the program has damaged the memory that luacpi counts in. Try --engine step.");
    return &passages->briefs[number];
}

static inline struct operand *passage_operands(const struct passages *passages,
                                               const struct passage *passage)
{
    return passages->operands.items + passage->first_operand;
}

// A register whose value the record has.
enum { STILL_HELD = UINT16_MAX };
struct capture {
    uint8_t name, word;
    uint16_t from, until; // it has the value as these instructions start, and those between
};

struct passage_builder {
    struct passages *passages;
    remote_address start;
    struct place place;
    const uint8_t *lengths; // which must outlive the passage
    uint16_t instructions, size;
    uint8_t record_words, capture_count, operand_count, word_count;
    uint8_t moved_word; // that has the stack pointer as it was before it moved so far, or NO_WORD
    int32_t moved;
    struct capture captures[RECORD_WORDS];
    struct operand operands[MOST_PASSAGE_WORDS * 2];
    struct access words[MOST_PASSAGE_WORDS]; // each is what the address of this would be
};

void passage_begin(struct passage_builder *builder, struct passages *passages, remote_address start,
                   struct place place, const uint8_t *lengths);
bool passage_is_full(const struct passage_builder *builder);
// Adds the next instruction.
struct accesses passage_add(struct passage_builder *builder, const uint8_t *bytes);
// That the passage will have.
uint32_t passage_number(const struct passage_builder *builder);
// `ending` is that of the last instruction.
struct passage *passage_finish(struct passage_builder *builder, enum ending ending);
