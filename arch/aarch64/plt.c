// An entry loads x17 from its slot and ends in `br x17`, with padding. BTI and PAC lengthen it.
#include "arch/plt.h"

#include <elf.h>

#include "fields.h"

#define BR_X17 0xd61f0220U
#define NOP 0xd503201fU
#define ADRP_X16 0x90000010U
#define ADRP_MASK 0x9f00001fU
#define LDR_X17_FROM_X16 0xf9400211U
#define LDR_MASK 0xffc003ffU

enum { WORD = sizeof(uint32_t) };

static struct plt_entry decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    struct plt_entry entry = {0};
    uint64_t page = 0;
    for (bool ended = false; entry.size + WORD <= size; entry.size += WORD) {
        uint32_t word = word_at(bytes + entry.size);
        if (ended && word != NOP)
            break;
        if ((word & ADRP_MASK) == ADRP_X16)
            page = address_made_by(word, address + entry.size);
        if ((word & LDR_MASK) == LDR_X17_FROM_X16)
            entry.slot = page + bits(word, 21, 10) * sizeof(uint64_t);
        ended |= word == BR_X17;
    }
    entry.size = entry.size ? entry.size : size;
    return entry;
}

const struct plt_format aarch64_plt = {decode, R_AARCH64_IRELATIVE};
