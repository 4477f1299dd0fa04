// A passage is some consecutive instructions, as the simulator sees them. Each time it runs it
// yields a record: a header word, then the values of the registers that its addresses come from.
// A value is recorded once, however many accesses use it.
#pragma once

#include "arch/accesses.h"
#include "arch/instructions.h"
#include "sim/hierarchy.h"
#include "symbols/modules.h"

enum { RECORD_WORDS = 32, RECORD_SIZE_BITS = 8, MOST_PASSAGE_INSTRUCTIONS = 1024 };

// An access whose `base`, `index` and `mask` are words of the record; 0 where it has none.
// The `index` of a string is its base afterwards.
struct operand {
    struct access access;
    uint16_t instruction, offset; // within the passage
    struct cache_counts *counts;  // of the thread being simulated
};

// The part of an operand that most accesses need: the address is
// record[base] + record[index] * scale + displacement.
struct quick_operand {
    uint64_t displacement;
    uint32_t room; // offsets in a line at which it fits; none if its address is not as above
    uint8_t base, index, scale;
};

// An instruction that reaches into a further line of code.
struct fetch {
    uint16_t instruction, offset, length;
    uint16_t operands_before;
    struct cache_counts *counts; // of the thread being simulated, once it has missed
};

enum prediction { PREDICT_NOTHING, PREDICT_DIRECTION, PREDICT_TARGET };

struct passage {
    remote_address start, end;
    remote_address code_line; // the start of its first

    // For the thread being simulated.
    struct way *code_way;        // where that line was last seen; no_way unless it is active
    int64_t runs, branch_misses; // not yet in the thread's counts
    bool active;

    enum prediction prediction : 8;
    uint16_t branch; // for the predictor
    uint16_t operand_count, further_lines;
    uint16_t instructions, fetch_count;
    uint32_t header;
    struct place place;
    const uint8_t *lengths;
    struct quick_operand quick[]; // then as many operands, then the fetches
};

static inline struct operand *passage_operands(const struct passage *passage)
{
    return (struct operand *)(passage->quick + passage->operand_count);
}

static inline struct fetch *passage_fetches(const struct passage *passage)
{
    return (struct fetch *)(passage_operands(passage) + passage->operand_count);
}

// The passages of one address space.
struct passages {
    struct pool pool;
    const struct geometry *geometry;
    VEC(struct passage *) all; // by the number in their headers
};

void passages_free(struct passages *passages);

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
    uint8_t words, capture_count;
    struct capture captures[RECORD_WORDS];
    uint16_t operand_count;
    struct operand operands[RECORD_WORDS * 4];
};

void passage_begin(struct passage_builder *builder, struct passages *passages, remote_address start,
                   struct place place, const uint8_t *lengths);
bool passage_is_full(const struct passage_builder *builder);
// Adds the next instruction.
struct accesses passage_add(struct passage_builder *builder, const uint8_t *bytes);
// It stays the same while further instructions make no access.
uint32_t passage_header(const struct passage_builder *builder);
// `ending` is that of the last instruction.
struct passage *passage_finish(struct passage_builder *builder, enum ending ending);

static inline unsigned record_words(uint64_t header)
{
    return header % (1 << RECORD_SIZE_BITS) + 1;
}
