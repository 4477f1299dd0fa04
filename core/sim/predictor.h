// A branch predictor. A conditional branch is predicted by a two-bit counter, chosen by its address
// and the last outcomes (gshare). An indirect jump or call is predicted to go where it last went
// after the same few targets. Nothing depends on where a module was loaded.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { COUNTER_BITS = 16, TARGET_BITS = 14, BITS_PER_TARGET = 4 };

struct predictor {
    uint8_t counters[1 << COUNTER_BITS];
    uint32_t targets[1 << TARGET_BITS];
    uint32_t history; // the last outcomes, of which 16 count
    uint32_t path;    // the last targets
};

static inline uint32_t spread_address(uint64_t address, unsigned bits)
{
    return (uint32_t)(address * UINT32_C(0x9e3779b1)) >> (32 - bits);
}

// A block with no conditional branch takes the same steps, to no effect.
enum direction { NOT_TAKEN, TAKEN, NO_OUTCOME };
enum { RULE_WRONG = 1 << 5 };

// A rule has a byte for each value of a counter, and a counter is kept as the shift that selects
// it: in a tight loop each use waits for the last, and a shift is quicker than a look-up.
static inline uint32_t rule_for(enum direction outcome)
{
    enum { NEVER, SELDOM = 8, OFTEN = 16, ALWAYS = 24 };
    static const union {
        uint8_t next[4];
        uint32_t all;
    } rules[] = {
        [NOT_TAKEN] = {{NEVER, NEVER, SELDOM | RULE_WRONG, OFTEN | RULE_WRONG}},
        [TAKEN] = {{SELDOM | RULE_WRONG, OFTEN | RULE_WRONG, ALWAYS, ALWAYS}},
        [NO_OUTCOME] = {{NEVER, SELDOM, OFTEN, ALWAYS}},
    };
    return rules[outcome].all;
}

// A branch's counter is at `branch ^ history`, where `branch`, as below, is its address within its
// module, spread over COUNTER_BITS. Returns RULE_WRONG or 0.
static inline uint32_t predict_direction(struct predictor *predictor, size_t counter, uint32_t rule)
{
    uint32_t next = rule >> predictor->counters[counter] % RULE_WRONG;
    predictor->counters[counter] = next;
    return next & RULE_WRONG;
}

static inline bool mispredicts_target(struct predictor *predictor, uint32_t *path, uint16_t branch,
                                      uint32_t target)
{
    enum { SMALLEST_PAGE = 4096 };
    uint32_t *entry = &predictor->targets[(branch ^ *path) % (1 << TARGET_BITS)];
    bool wrong = *entry != target;
    *entry = target;
    *path = *path << BITS_PER_TARGET ^ spread_address(target % SMALLEST_PAGE, TARGET_BITS);
    return wrong;
}
