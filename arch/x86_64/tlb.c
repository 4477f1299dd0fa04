// Asks CPUID about the data TLB.
#include <cpuid.h>

#include "arch/accesses.h"

#define AMD_FIRST_LEVEL 0x80000005
#define AMD_SECOND_LEVEL 0x80000006
#define AMD_FEATURES 0x80000021
enum { INTEL_TRANSLATION = 0x18, AMD_SIZE_IN_32S = 1 << 14, ZEN_5 = 0x1a };

struct answer {
    unsigned a, b, c, d;
};

static struct answer ask(unsigned leaf, unsigned part)
{
    struct answer answer = {0};
    __get_cpuid_count(leaf, part, &answer.a, &answer.b, &answer.c, &answer.d);
    return answer;
}

// Zen 5 does, and hypervisors hide the bit that says so.
static bool counts_in_32s(void)
{
    unsigned signature = ask(1, 0).a, family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    return family == ZEN_5 || ask(AMD_FEATURES, 0).a & AMD_SIZE_IN_32S;
}

static void ask_amd(struct tlb_shape levels[2])
{
    enum { FULLY = 0xff, SECOND_FULLY = 0xf };
    static const uint8_t ways_by_code[16] = {0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128};
    unsigned first = ask(AMD_FIRST_LEVEL, 0).b >> 16, second = ask(AMD_SECOND_LEVEL, 0).b >> 16;
    levels[0].entries = first & 0xff;
    levels[0].ways = first >> 8 == FULLY ? levels[0].entries : first >> 8;
    levels[1].entries = (second & 0xfff) * (counts_in_32s() ? 32 : 1);
    levels[1].ways = second >> 12 == SECOND_FULLY ? levels[1].entries : ways_by_code[second >> 12];
}

static void ask_intel(struct tlb_shape levels[2])
{
    enum { DATA = 1, UNIFIED = 3, LOADS = 4, SMALL_PAGES = 1 };
    for (unsigned part = 0, last = ask(INTEL_TRANSLATION, 0).a; part <= last; part++) {
        struct answer answer = ask(INTEL_TRANSLATION, part);
        unsigned type = answer.d & 0x1f, level = answer.d >> 5 & 7, ways = answer.b >> 16;
        if ((type != DATA && type != UNIFIED && type != LOADS) || !(answer.b & SMALL_PAGES) ||
            level < 1 || level > 2)
            continue;
        // Parts that share a level have the same sets.
        levels[level - 1].entries += ways * answer.c;
        levels[level - 1].ways += ways;
    }
}

void tlb_shapes(struct tlb_shape levels[2])
{
    levels[0] = levels[1] = (struct tlb_shape){0};
    (ask(0, 0).b == signature_AMD_ebx ? ask_amd : ask_intel)(levels);
}
