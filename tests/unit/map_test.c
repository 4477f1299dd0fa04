#include "unit.h"

#include "base/map.h"

enum { KEYS = 64, SUBKEYS = 32 };

UNIT_TEST(map_agrees_with_an_array_under_random_changes)
{
    static uint64_t expected[KEYS][SUBKEYS];
    struct map map = {0};
    uint64_t seed = 1, sum = 0;
    for (int round = 0; round < 100000; round++) {
        uint64_t key = next_random(&seed) % KEYS, subkey = next_random(&seed) % SUBKEYS;
        assert_int_equal(map_get(&map, key, subkey).number, expected[key][subkey]);
        uint64_t value = next_random(&seed) % 3; // a third are removals
        sum += value - expected[key][subkey];
        map_slot(&map, key, subkey)->number = expected[key][subkey] = value;
    }
    MAP_EACH (entry, &map)
        sum -= entry->value.number;
    assert_int_equal(sum, 0);
    map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array_under_random_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
