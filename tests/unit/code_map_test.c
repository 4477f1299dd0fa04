#include "sample/code_map.h"

#include <sys/mman.h>

#include "unit.h"

enum { PAGES = 48, PAGE = 4096, ROUNDS = 200, MAPPINGS = 12 };

// Each page holds what was mapped over it last, at the right offset.
UNIT_TEST(later_mappings_replace_earlier_ones)
{
    static char *const paths[] = {"/no/such/first", "/no/such/second", ""};
    uint64_t seed = 1;
    struct profile *profile = profile_new();
    struct modules *modules = modules_new(profile);
    for (int round = 0; round < ROUNDS; round++) {
        struct code_map map = {0};
        struct place pages[PAGES] = {0};
        for (int count = 0; count < MAPPINGS; count++) {
            uint64_t first = next_random(&seed) % PAGES;
            uint64_t end = first + 1 + next_random(&seed) % (PAGES - first) / (1 + count % 4);
            size_t file = next_random(&seed) % COUNT_OF(paths);
            struct mapping mapping = {.start = first * PAGE,
                                      .end = end * PAGE,
                                      .offset = next_random(&seed) % PAGES * PAGE,
                                      .protection = PROT_EXEC,
                                      .inode = file + 1,
                                      .path = paths[file]};
            code_map_add(&map, modules, 0, &mapping);
            struct place place = modules_locate(modules, 0, &mapping);
            for (uint64_t page = first; page < end; page++, place.address += PAGE)
                pages[page] = place;
            for (uint64_t page = 0; page < PAGES; page++) {
                struct place found = code_map_find(&map, page * PAGE);
                assert_ptr_equal(found.module, pages[page].module);
                assert_int_equal(found.address, pages[page].address);
            }
        }
        code_map_free(&map);
    }
    modules_free(modules);
    profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(later_mappings_replace_earlier_ones)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
