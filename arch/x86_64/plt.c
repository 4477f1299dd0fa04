#include "arch/plt.h"

#include <elf.h>
#include <string.h>

enum { ENTRY_SIZE = 16, SHORT_ENTRY_SIZE = 8 };

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define JUMP_THROUGH_RIP "\xff\x25"
#define PUSH_IMMEDIATE "\x68"
#define MOVE_TO_R11D "\x41\xbb" // how mold passes the relocation
#define TWO_BYTE_NOP "\x66\x90"

static bool skip(const uint8_t **next, const char *opcode)
{
    bool found = memcmp(*next, opcode, strlen(opcode)) == 0;
    *next += found ? strlen(opcode) : 0;
    return found;
}

static int32_t take_operand(const uint8_t **next)
{
    int32_t operand;
    memcpy(&operand, *next, sizeof operand);
    *next += sizeof operand;
    return operand;
}

static struct plt_entry decode(const uint8_t *bytes, size_t size, uint64_t address)
{
    uint8_t padded[2 * ENTRY_SIZE] = {0};
    const uint8_t *next = memcpy(padded, bytes, size < ENTRY_SIZE ? size : ENTRY_SIZE);
    struct plt_entry entry = {.size = ENTRY_SIZE};
    bool marked = skip(&next, ENDBR64);
    if (skip(&next, MOVE_TO_R11D))
        take_operand(&next);
    bool bounded = skip(&next, BND_PREFIX);
    if (skip(&next, JUMP_THROUGH_RIP)) {
        int32_t displacement = take_operand(&next);
        entry.slot = address + (next - padded) + displacement;
        if (!marked && (bounded || skip(&next, TWO_BYTE_NOP)))
            entry.size = SHORT_ENTRY_SIZE;
    } else if (skip(&next, PUSH_IMMEDIATE)) {
        entry.by_relocation = true;
        entry.relocation = take_operand(&next);
    }
    return entry;
}

const struct plt_format x86_64_plt = {decode, R_X86_64_IRELATIVE};
