// A branch predictor. A conditional branch is predicted by a two-bit counter, chosen by its address
// and the last outcomes (gshare). An indirect jump or call is predicted to go where it last went
// after the same few targets. Nothing depends on where a module was loaded.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { COUNTER_BITS = 16, OUTCOMES_KEPT = 14, TARGET_BITS = 14, BITS_PER_TARGET = 4 };

struct predictor {
    uint8_t counters[1 << COUNTER_BITS]; // 0 and 1 say "not taken"
    uint32_t targets[1 << TARGET_BITS];
};

// Apart from the tables, so that it can stay in registers.
struct history {
    uint32_t outcomes, path;
};

static inline uint32_t spread_address(uint64_t address, unsigned bits)
{
    return (uint32_t)(address * UINT32_C(0x9e3779b1)) >> (32 - bits);
}

// These take the branch's address within its module, spread over COUNTER_BITS.
static inline bool mispredicts_direction(struct predictor *predictor, struct history *history,
                                         uint32_t branch, bool taken)
{
    static const uint8_t following[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    uint8_t *counter = &predictor->counters[branch ^ history->outcomes], before = *counter;
    *counter = following[before][taken];
    history->outcomes = (history->outcomes * 2 + taken) % (1 << OUTCOMES_KEPT);
    return before >> 1 != taken;
}

static inline bool mispredicts_target(struct predictor *predictor, struct history *history,
                                      uint32_t branch, uint64_t target)
{
    enum { SMALLEST_PAGE = 4096 };
    uint32_t *entry = &predictor->targets[(branch ^ history->path) % (1 << TARGET_BITS)];
    bool wrong = *entry != (uint32_t)target;
    *entry = (uint32_t)target;
    history->path =
        history->path << BITS_PER_TARGET ^ spread_address(target % SMALLEST_PAGE, TARGET_BITS);
    return wrong;
}
