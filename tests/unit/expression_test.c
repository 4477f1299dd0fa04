#include "sample/expression.h"

#include <dwarf.h>

#include "unit.h"

enum { STACK = 0x7000 };

static bool evaluate(const Dwarf_Op *operations, size_t count, uint64_t pc, uint64_t *result)
{
    static const uint64_t words[] = {11, 22};
    struct stack_memory memory = {
        .bytes = (const void *)words, .start = STACK, .size = sizeof words};
    struct frame_registers registers = {.values = {[DWARF_SP] = STACK, [DWARF_RETURN] = pc}};
    return expression_evaluate((struct expression){operations, count}, &registers, STACK, &memory,
                               result);
}

// The rule of a lazy PLT entry, which pushes a word 11 bytes in.
UNIT_TEST(follows_a_plt_rule)
{
    const Dwarf_Op rule[] = {
        {.atom = DW_OP_breg0 + DWARF_SP, .number = 8},
        {.atom = DW_OP_breg0 + DWARF_RETURN},
        {.atom = DW_OP_lit15},
        {.atom = DW_OP_and},
        {.atom = DW_OP_lit11},
        {.atom = DW_OP_ge},
        {.atom = DW_OP_lit3},
        {.atom = DW_OP_shl},
        {.atom = DW_OP_plus},
    };
    for (uint64_t offset = 0; offset < 16; offset++) {
        uint64_t cfa = 0;
        assert_true(evaluate(rule, COUNT_OF(rule), 0x1020 + offset, &cfa));
        assert_int_equal(cfa, STACK + (offset < 11 ? 8 : 16));
    }
}

UNIT_TEST(reads_only_the_memory_at_hand)
{
    for (int offset = -9; offset < 20; offset++) {
        const Dwarf_Op rule[] = {{.atom = DW_OP_breg0 + DWARF_SP, .number = offset},
                                 {.atom = DW_OP_deref}};
        uint64_t word = 0;
        assert_int_equal(evaluate(rule, 2, 0, &word), offset >= 0 && offset <= 8);
        if (offset == 8)
            assert_int_equal(word, 22);
    }
}

UNIT_TEST(refuses_what_is_malformed)
{
    uint64_t result = 0;
    Dwarf_Op pushes[100];
    for (size_t index = 0; index < COUNT_OF(pushes); index++)
        pushes[index] = (Dwarf_Op){.atom = DW_OP_lit1};
    assert_false(evaluate(pushes, COUNT_OF(pushes), 0, &result));
    assert_false(evaluate(&(Dwarf_Op){.atom = DW_OP_plus}, 1, 0, &result));
    assert_false(evaluate(&(Dwarf_Op){.atom = DW_OP_bregx, .number = 1000}, 1, 0, &result));
    assert_false(evaluate(&(Dwarf_Op){.atom = DW_OP_call2}, 1, 0, &result));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_a_plt_rule),
        cmocka_unit_test(reads_only_the_memory_at_hand),
        cmocka_unit_test(refuses_what_is_malformed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
