// The text is Capstone's. What an instruction does comes from its encoding, so it is known even
// for the extensions that Capstone lacks.
#include <inttypes.h>
#include <stdio.h>

#include "arch/text.h"

#include "fields.h"

enum access { LOADS = 1, STORES = 2, BY_BIT_22 = 4 };

// The first that matches applies.
static const struct encoding {
    uint32_t mask, value;
    const char *category;
    enum access access;
} encodings[] = {
    {0xfc000000, 0x94000000, "call", 0},
    {0xfc000000, 0x14000000, "jump", 0},
    {0xfe000000, 0x54000000, "branch", 0},
    {0x7c000000, 0x34000000, "branch", 0}, // cbz, tbz
    {0xfee00000, 0xd6000000, "jump", 0},
    {0xfee00000, 0xd6200000, "call", 0},
    {0xfee00000, 0xd6400000, "return", 0},
    {0xfffff01f, 0xd503201f, "nop", 0},    // hints, with BTI and PAC
    {0xfffff01f, 0xd503301f, "atomic", 0}, // barriers
    {0xfe000000, 0xd4000000, "system", 0},
    {0x3fa00000, 0x08a00000, "atomic", LOADS | STORES}, // cas
    {0xbfa00000, 0x08200000, "atomic", LOADS | STORES}, // casp
    {0x3f000000, 0x08000000, "atomic", BY_BIT_22},      // exclusive, acquire, release
    {0x3f20fc00, 0x3820c000, "atomic", LOADS},          // ldapr
    {0x3f200c00, 0x38200000, "atomic", LOADS | STORES}, // ldadd, swp
    {0x3f000000, 0x18000000, "move", LOADS},            // literal
    {0x3f000000, 0x1c000000, "vector", LOADS},
    {0x3e800000, 0x38800000, "move", LOADS}, // sign-extending
    {0x0e000000, 0x08000000, "move", BY_BIT_22},
    {0xbe000000, 0xbc000000, "float", BY_BIT_22}, // s and d registers
    {0x0e000000, 0x0c000000, "vector", BY_BIT_22},
    {0xfe000000, 0xe4000000, "vector", STORES}, // SVE
    {0x9e000000, 0x84000000, "vector", LOADS},
    {0x1e000000, 0x04000000, "vector", 0},
    {0x5e000000, 0x1e000000, "float", 0},
    {0x0e000000, 0x0e000000, "vector", 0},
    {0x1f800000, 0x12800000, "move", 0}, // movz, movn, movk
    {0x7fe0ffe0, 0x2a0003e0, "move", 0}, // between registers
    {0x1c000000, 0x10000000, "integer", 0},
    {0x0e000000, 0x0a000000, "integer", 0},
    {0, 0, "other", 0},
};

bool aarch64_disassemble(const uint8_t *bytes, size_t length, uint64_t address,
                         struct disassembly *result)
{
    static struct capstone capstone = {.arch = CS_ARCH_ARM64, .mode = CS_MODE_LITTLE_ENDIAN};
    if (length < sizeof(uint32_t))
        return false;
    uint32_t word = word_at(bytes);
    const struct encoding *encoding = encodings;
    while ((word & encoding->mask) != encoding->value)
        encoding++;
    enum access access = encoding->access;
    if (access == BY_BIT_22)
        access = bits(word, 22, 22) ? LOADS : STORES;
    result->category = encoding->category;
    result->loads = access & LOADS;
    result->stores = access & STORES;
    if (capstone_text(&capstone, bytes, length, address, result))
        return true;
    snprintf(result->text, sizeof result->text, ".inst 0x%08" PRIx32, word);
    return encoding->mask != 0;
}
