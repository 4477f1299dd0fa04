#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "arch/disassemble.h"
#include "base/memory.h"

enum { ADDRESS = 0x1000 };

// `expected` is the category, then any of "loads", "stores" and "repeats".
static void check(const char *arch, const void *bytes, size_t length, const char *text,
                  const char *expected)
{
    struct disassembly result;
    char facts[64];
    assert_true(disassemble(arch, bytes, length, ADDRESS, &result));
    snprintf(facts, sizeof facts, "%s%s%s%s", result.category, result.loads ? " loads" : "",
             result.stores ? " stores" : "", result.repeats ? " repeats" : "");
    result.text[strlen(text)] = '\0'; // versions of the libraries differ in the rest
    assert_string_equal(result.text, text);
    assert_string_equal(facts, expected);
}

#define X86(bytes, text, expected) check("x86_64", bytes, sizeof(bytes) - 1, text, expected)
#define ARM(word, text, expected) check("aarch64", &(uint32_t){word}, 4, text, expected)

UNIT_TEST(x86_64_instructions_are_described)
{
    X86("\x48\x8b\x00", "movq (%rax), %rax", "move loads");
    X86("\x48\x01\x07", "addq %rax, (%rdi)", "integer loads stores");
    X86("\x48\x8d\x04\x37", "leaq (%rdi, %rsi), %rax", "integer");
    X86("\x0f\x1f\x40\x00", "nopl", "nop");
    X86("\xf3\x0f\x1e\xfa", "endbr64", "nop");
    X86("\x75\x0e", "jne 0x1010", "branch");
    X86("\xe8\xfb\x00\x00\x00", "callq 0x1100", "call stores");
    X86("\xc3", "retq", "return loads");
    X86("\xf3\xa4", "rep movsb", "string loads stores repeats");
    X86("\xf3\xc3", "", "return loads");
    X86("\xf0\xff\x07", "lock incl (%rdi)", "atomic loads stores");
    X86("\xf2\x0f\x58\xc1", "addsd %xmm1, %xmm0", "float");
    X86("\x66\x0f\x38\x39\xc1", "pminsd %xmm1, %xmm0", "vector");
    X86("\x0f\x05", "syscall", "system");
}

UNIT_TEST(avx512_has_text)
{
    X86("\xc5\xfb\x93\xc0", "kmovd %k0, %eax", "vector");
    X86("\x62\xf3\x7d\x20\x3f\x47\x01\x00", "vpcmp", "vector loads");
    X86("\x62\xe1\xfe\x48\x7f\x47\x01", "vmovdqu64 %zmm16, 0x40(%rdi)", "vector stores");
}

UNIT_TEST(aarch64_instructions_are_described)
{
    ARM(0xf9400000, "ldr x0, [x0]", "move loads");
    ARM(0xb9800000, "ldrsw x0, [x0]", "move loads");
    ARM(0xa9bf7bfd, "stp x29, x30, [sp, #-0x10]!", "move stores");
    ARM(0x8b010000, "add x0, x0, x1", "integer");
    ARM(0xaa0103e0, "mov x0, x1", "move");
    ARM(0x54000081, "b.ne", "branch");
    ARM(0xb4000080, "cbz x0", "branch");
    ARM(0x94000040, "bl", "call");
    ARM(0xd63f0020, "blr x1", "call");
    ARM(0xd61f0220, "br x17", "jump");
    ARM(0xd65f03c0, "ret", "return");
    ARM(0xd4000001, "svc", "system");
    ARM(0xd503201f, "nop", "nop");
    ARM(0x1e612800, "fadd d0, d0, d1", "float");
    ARM(0xfd400000, "ldr d0, [x0]", "float loads");
    ARM(0x3d800000, "str q0, [x0]", "vector stores");
    ARM(0x4ea18400, "add v0.4s, v0.4s, v1.4s", "vector");
    ARM(0xc85f7c20, "ldxr x0, [x1]", "atomic loads");
    ARM(0xb8200020, "", "atomic loads stores"); // ldadd, which Capstone 4 lacks
}

UNIT_TEST(any_bytes_are_described_or_refused)
{
    struct disassembly result;
    assert_false(disassemble("x86_64", (const uint8_t *)"\x48", 1, ADDRESS, &result));
    assert_false(disassemble("vax", (const uint8_t *)"\x90", 1, ADDRESS, &result));
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        uint64_t bytes[] = {next_random(&seed), next_random(&seed)};
        if (disassemble(round % 2 ? "x86_64" : "aarch64", (uint8_t *)bytes,
                        1 + next_random(&seed) % 15, ADDRESS, &result))
            assert_true(result.text[0] && result.category[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_instructions_are_described),
        cmocka_unit_test(avx512_has_text),
        cmocka_unit_test(aarch64_instructions_are_described),
        cmocka_unit_test(any_bytes_are_described_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
