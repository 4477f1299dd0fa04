// A branch predictor. A conditional branch is predicted by a two-bit counter, chosen by its address
// and the last outcomes (gshare). An indirect jump or call is predicted to go where it last went
// after the same few targets. Nothing depends on where a module was loaded.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { COUNTER_BITS = 16, TARGET_BITS = 14, BITS_PER_TARGET = 4 };

struct predictor {
    uint8_t counters[1 << COUNTER_BITS]; // twice their values, of which 0 and 1 say "not taken"
    uint32_t targets[1 << TARGET_BITS];
};

// Apart from the tables, so that it can stay in registers.
struct history {
    uint64_t outcomes, path;
};

static inline uint32_t spread_address(uint64_t address, unsigned bits)
{
    return (uint32_t)(address * UINT32_C(0x9e3779b1)) >> (32 - bits);
}

// These take the branch's address within its module, spread over COUNTER_BITS.
static inline uint64_t mispredicts_direction(struct predictor *predictor, struct history *history,
                                             uint16_t branch, bool taken)
{
    // By twice the counter, plus the outcome.
    static const struct {
        uint8_t following[8];
        uint64_t wrong[8];
    } rules = {{0, 2, 0, 4, 2, 6, 4, 6}, {0, 1, 0, 1, 1, 0, 1, 0}};
    uint8_t *counter = &predictor->counters[(uint16_t)(branch ^ history->outcomes)];
    size_t rule = (size_t)*counter + taken;
    *counter = rules.following[rule];
    history->outcomes = history->outcomes * 2 + taken;
    return rules.wrong[rule];
}

static inline bool mispredicts_target(struct predictor *predictor, struct history *history,
                                      uint16_t branch, uint64_t target)
{
    enum { SMALLEST_PAGE = 4096 };
    uint32_t *entry = &predictor->targets[(branch ^ history->path) % (1 << TARGET_BITS)];
    bool wrong = *entry != (uint32_t)target;
    *entry = (uint32_t)target;
    history->path =
        history->path << BITS_PER_TARGET ^ spread_address(target % SMALLEST_PAGE, TARGET_BITS);
    return wrong;
}
