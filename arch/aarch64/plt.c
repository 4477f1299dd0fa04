// An entry loads x17 from its slot and ends in `br x17`, with padding. BTI and PAC lengthen it.
#include "arch/plt.h"

#include <elf.h>
#include <string.h>

#define BR_X17 0xd61f0220U
#define NOP 0xd503201fU
#define ADRP_X16 0x90000010U
#define ADRP_MASK 0x9f00001fU
#define LDR_X17_FROM_X16 0xf9400211U
#define LDR_MASK 0xffc003ffU

static uint64_t adrp_target(uint32_t word, uint64_t address)
{
    uint32_t pages = (word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3);
    return (address & ~UINT64_C(0xfff)) + (int64_t)(int32_t)(pages << 11) * 2;
}

static struct plt_entry decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    struct plt_entry entry = {0};
    uint64_t page = 0;
    uint32_t word;
    for (bool ended = false; entry.size + sizeof word <= size; entry.size += sizeof word) {
        memcpy(&word, bytes + entry.size, sizeof word);
        if (ended && word != NOP)
            break;
        if ((word & ADRP_MASK) == ADRP_X16)
            page = adrp_target(word, address + entry.size);
        if ((word & LDR_MASK) == LDR_X17_FROM_X16)
            entry.slot = page + (word >> 10 & 0xfff) * sizeof(uint64_t);
        ended |= word == BR_X17;
    }
    entry.size = entry.size ? entry.size : size;
    return entry;
}

const struct plt_format aarch64_plt = {decode, R_AARCH64_IRELATIVE};
