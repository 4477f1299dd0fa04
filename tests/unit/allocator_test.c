#include "unit.h"

#include <string.h>

#include "lua/allocator.h"

enum { OBJECTS = 200, LARGEST = 2 * SIZE_STEP * SIZE_CLASSES };

UNIT_TEST(objects_keep_their_bytes_under_random_resizing)
{
    struct allocator allocator = {0};
    uint8_t *objects[OBJECTS] = {0}, expected[LARGEST];
    size_t sizes[OBJECTS] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        uint8_t which = next_random(&seed) % OBJECTS;
        size_t size = next_random(&seed) % 4 ? next_random(&seed) % LARGEST : 0;
        uint8_t *object = allocator_resize(&allocator, objects[which], sizes[which], size);
        assert_int_equal(object != NULL, size > 0);
        if (object) {
            memset(expected, which, size);
            assert_memory_equal(object, expected, size < sizes[which] ? size : sizes[which]);
            memset(object, which, size);
        }
        objects[which] = object;
        sizes[which] = size;
    }
    for (size_t which = 0; which < OBJECTS; which++)
        assert_null(allocator_resize(&allocator, objects[which], sizes[which], 0));
    allocator_free(&allocator);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_keep_their_bytes_under_random_resizing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
