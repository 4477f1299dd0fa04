#include "unit.h"

#include <endian.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "profile/file.h"
#include "profile/format.h"
#include "profile/read.h"
#include "profile/schema.h"

enum { FILE_ROOM = 1 << 16, ROWS = 5 };

struct file {
    struct file_header header;
    uint8_t body[FILE_ROOM];
    size_t size; // with the header
};

static int64_t random_cell(struct profile *profile, const struct table *table,
                           const struct column *column, size_t id, uint64_t *seed)
{
    uint64_t random = next_random(seed);
    if (column->type == COLUMN_TEXT)
        return profile_add_bytes(profile, &random, random % sizeof random);
    if (column->type == COLUMN_REF)
        return (int64_t)(column->target == table->id ? random % id : 1 + random % ROWS);
    return column->type == COLUMN_FLAG ? (int64_t)(random % 2) : (int64_t)random >> random % 64;
}

static struct profile *random_profile(uint64_t seed, const char *arch)
{
    struct profile *profile = profile_new();
    for (enum table_id which = 0; which < TABLE_COUNT; which++) {
        const struct table *table = schema_table(which);
        for (size_t id = 1; id <= ROWS; id++) {
            table_extend(profile, table, 1);
            TABLE_EACH (column, table)
                cell_set(table_row(profile, table, id), column,
                         random_cell(profile, table, column, id, &seed));
        }
    }
    VEC_EACH (span, &profile->spans) {
        span->bytes = profile_add_text(profile, "abc");
        span->lengths = profile_add_text(profile, "\1\2");
    }
    profile->runs.items->arch = profile_add_text(profile, arch);
    profile->runs.items->user_ns = PROFILE_NIL;
    return profile;
}

static int save(const struct profile *profile)
{
    int descriptor = memfd_create("profile", 0);
    assert_true(profile_write(profile, descriptor));
    return descriptor;
}

static void encode(const struct profile *profile, struct file *file)
{
    int descriptor = save(profile);
    file->size = pread(descriptor, file, FILE_ROOM, 0);
    close(descriptor);
}

static void seal(struct file *file)
{
    size_t size = file->size - sizeof file->header;
    file->header.body_size = htole64(size);
    file->header.checksum = htole32(crc32_z(0, file->body, size));
}

// Decodes a copy of exactly that size, so that a sanitizer sees any read past its end.
static bool decodes(const void *bytes, size_t size, const char *expected_in_message)
{
    struct profile *profile = profile_new();
    void *copy = memcpy(allocate(size), bytes, size);
    char *message = profile_decode(profile, copy, size);
    bool decoded = !message;
    if (message)
        assert_non_null(strstr(message, expected_in_message));
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        assert_true(table_size(profile, schema_table(id)) <= size);
    free(message);
    free(copy);
    profile_free(profile);
    return decoded;
}

static void encode_random(uint64_t seed, struct file *file)
{
    struct profile *profile = random_profile(seed, "x86_64");
    encode(profile, file);
    profile_free(profile);
}

UNIT_TEST(every_cell_survives_saving_and_loading)
{
    static struct file file;
    for (uint64_t seed = 1; seed < 50; seed++) {
        struct profile *saved = random_profile(seed, "x86_64"), *loaded = profile_new();
        encode(saved, &file);
        assert_null(profile_decode(loaded, &file, file.size));
        for (enum table_id which = 0; which < TABLE_COUNT; which++) {
            const struct table *table = schema_table(which);
            assert_int_equal(table_size(loaded, table), ROWS);
            assert_memory_equal(table_row(loaded, table, 1), table_row(saved, table, 1),
                                ROWS * table->row_size);
        }
        for (text_id id = 1; id <= saved->texts.count; id++)
            assert_string_equal(profile_text(loaded, id).bytes, profile_text(saved, id).bytes);
        profile_free(saved);
        profile_free(loaded);
    }
}

UNIT_TEST(each_kind_of_bad_file_has_its_message)
{
    static struct file file;
    encode_random(1, &file);
    assert_false(decodes("", 0, "is empty"));
    assert_false(decodes("PERFILE2", 8, "not a luacpi profile"));
    for (size_t size = 1; size < file.size; size++)
        assert_false(decodes(&file, size, "is truncated"));
    assert_false(decodes(&file, file.size + 1, "is corrupt"));
    file.body[100] ^= 1;
    assert_false(decodes(&file, file.size, "checksum"));
    file.header.version = htole32(FORMAT_VERSION + 1);
    assert_false(decodes(&file, file.size, "newer luacpi"));
}

UNIT_TEST(references_must_lead_to_earlier_rows)
{
    static struct file file;
    struct profile *profile = random_profile(1, "x86_64");
    profile->frames.items[1].caller = 2;
    encode(profile, &file);
    assert_false(decodes(&file, file.size, "row 2 of `frames` has an impossible `caller`"));
    profile->frames.items[1].caller = 1;
    profile->samples.items[0].frame = ROWS + 1;
    encode(profile, &file);
    assert_false(decodes(&file, file.size, "`samples` has an impossible `frame`"));
    profile_free(profile);
}

UNIT_TEST(damage_behind_a_good_checksum_is_refused_or_harmless)
{
    static struct file original, file;
    uint64_t seed = 7;
    size_t refused = 0, rounds = 5000;
    encode_random(seed, &original);
    for (size_t round = 0; round < rounds; round++) {
        file = original;
        for (uint64_t changes = 1 + next_random(&seed) % 3; changes > 0; changes--) {
            size_t place = next_random(&seed) % (file.size - sizeof file.header);
            memset(file.body + place, (int)next_random(&seed), round % 8 ? 1 : 6);
        }
        seal(&file);
        refused += !decodes(&file, file.size, "is corrupt");
    }
    assert_in_range(refused, rounds / 4, rounds - 1);
}

UNIT_TEST(other_versions_may_add_or_lack_tables_and_columns)
{
    // No texts; `runs` has one row with wall_ns = 7 and an unknown column; then an unknown table.
    static const char body[] = "\0\2"
                               "\4runs\1\2"
                               "\7wall_ns\0\0\1\16"
                               "\3new\0\0\1\2"
                               "\5later\1\1"
                               "\1x\0\0\1\2";
    static struct file file = {.size = sizeof file.header + sizeof body - 1};
    memcpy(file.header.magic, FORMAT_MAGIC, sizeof file.header.magic);
    file.header.version = htole32(1);
    memcpy(file.body, body, sizeof body);
    seal(&file);

    struct profile *profile = profile_new();
    assert_null(profile_decode(profile, &file, file.size));
    assert_int_equal(profile->runs.count, 1);
    assert_int_equal(profile->runs.items->wall_ns, 7);
    assert_true(profile->runs.items->user_ns == PROFILE_NIL);
    assert_int_equal(profile->spans.count, 0);
    profile_free(profile);
}

static struct profile *merge(struct profile *first, struct profile *second, char **error)
{
    int descriptors[] = {save(first), save(second)};
    char *paths[] = {format_text("/proc/self/fd/%d", descriptors[0]),
                     format_text("/proc/self/fd/%d", descriptors[1])};
    struct profile *sum = profile_load((const char *const *)paths, 2, error);
    for (int index = 0; index < 2; index++) {
        close(descriptors[index]);
        free(paths[index]);
    }
    profile_free(first);
    profile_free(second);
    return sum;
}

UNIT_TEST(merging_adds_counts_and_unifies_code)
{
    struct profile *first = random_profile(3, "x86_64"), *second = random_profile(3, "x86_64");
    first->spans.items->count = 5;
    second->spans.items->count = 6;
    VEC_EACH (module, &second->modules)
        module->path = profile_add_text(second, "moved, but with the same build ID");
    char *error;
    struct profile *sum = merge(first, second, &error);
    assert_int_equal(sum->spans.items->count, 11);
    assert_int_equal(sum->modules.count, ROWS);
    assert_int_equal(sum->totals.count, ROWS);
    assert_int_equal(sum->frames.count, ROWS);
    assert_int_equal(sum->arguments.count, ROWS);
    assert_int_equal(sum->runs.count, 2 * ROWS);
    assert_int_equal(VEC_LAST(&sum->runs).source, 1);
    assert_null(profile_check(sum));
    profile_free(sum);
}

UNIT_TEST(architectures_do_not_merge)
{
    char *error;
    assert_null(merge(random_profile(3, "x86_64"), random_profile(3, "aarch64"), &error));
    assert_non_null(strstr(error, "recorded on aarch64, with profiles from x86_64"));
    free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_survives_saving_and_loading),
        cmocka_unit_test(each_kind_of_bad_file_has_its_message),
        cmocka_unit_test(references_must_lead_to_earlier_rows),
        cmocka_unit_test(damage_behind_a_good_checksum_is_refused_or_harmless),
        cmocka_unit_test(other_versions_may_add_or_lack_tables_and_columns),
        cmocka_unit_test(merging_adds_counts_and_unifies_code),
        cmocka_unit_test(architectures_do_not_merge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
