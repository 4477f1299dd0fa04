#include "unit.h"

#include <string.h>

#include "plain_caches.h"
#include "sim/phrase.h"

enum {
    BLOCKS = 48,
    LONGEST = 12,
    LENGTH = 4,
    CODE = 0x90002,

    RUNS = 30000,
    SPELL = 3000
};
static const uint8_t lengths[LONGEST] = {4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4};

struct random_block {
    remote_address start;
    unsigned instructions, taken; // the block that its branch leads to
    enum ending ending;
    uint8_t bytes[LONGEST][LENGTH];
    struct passage *whole, *singles[LONGEST];
    struct cache_counts plain[LONGEST];
};

// One simulator takes whole blocks, many at a time. The other takes an instruction at a time.
struct side {
    struct sim *sim;
    struct passages passages;
    struct sim_thread *thread;
};

// A load of 8 bytes at an offset from one register, or else a no-op.
static void encode(uint8_t *bytes, bool loads, unsigned words)
{
    uint32_t x86_64 = loads ? 0x00438b48 | words * 8 << 24 : 0x00401f0f;
    uint32_t aarch64 = loads ? 0xf9400020 | words << 10 : 0xd503201f;
    memcpy(bytes, (int)LONGEST_INSTRUCTION == LENGTH ? &aarch64 : &x86_64, LENGTH);
}

static struct passage *add_passage(struct side *side, const struct random_block *block,
                                   unsigned first, unsigned end)
{
    remote_address start = block->start + (uint64_t)first * LENGTH;
    struct passage_builder builder;
    passage_begin(&builder, &side->passages, start, (struct place){NULL, start}, lengths);
    for (unsigned index = first; index < end; index++)
        passage_add(&builder, block->bytes[index]);
    return passage_finish(&builder, end == block->instructions ? block->ending : ENDS_NONE);
}

static void make_blocks(struct random_block *blocks, struct side *sides, uint64_t *seed)
{
    static const enum ending endings[] = {ENDS_BRANCH, ENDS_BRANCH, ENDS_NONE, ENDS_INDIRECT_JUMP};
    remote_address start = CODE;
    for (unsigned number = 0; number < BLOCKS; number++) {
        struct random_block *block = &blocks[number];
        *block = (struct random_block){start, 1 + next_random(seed) % LONGEST,
                                       number - next_random(seed) % MIN(number + 1, 4),
                                       .ending = endings[next_random(seed) % 4]};
        unsigned words = next_random(seed) % 16, step = next_random(seed) % 5 - 2;
        for (unsigned index = 0; index < block->instructions; index++) {
            encode(block->bytes[index], next_random(seed) % 4, (words += step) % 16);
            block->singles[index] = add_passage(&sides[1], block, index, index + 1);
        }
        block->whole = add_passage(&sides[0], block, 0, block->instructions);
        start += (uint64_t)block->instructions * LENGTH;
    }
}

// Returns the end of the words.
static uint64_t *make_words(struct side *side, const struct passage *passage, uint64_t base,
                            uint64_t *words)
{
    uint64_t record[RECORD_WORDS] = {[FIRST_CAPTURED_WORD] = base};
    sim_make_words(side->thread, passage->number, record, words);
    return words + side->passages.briefs[passage->number].words;
}

// Mostly one of a few lines, from address 0 on. Some lie so far apart that they share hints.
static uint64_t random_base(uint64_t *seed)
{
    uint64_t kind = next_random(seed) % 16;
    uint64_t far = kind < 3 ? next_random(seed) % 6 * HINTS << HINT_BITS : 0;
    return far + next_random(seed) % (kind ? 512 : 1 << 16);
}

// Stays for a spell among a few blocks. On a regular walk, every phrase is soon known.
static void run_blocks(struct random_block *blocks, struct side *sides, bool regular,
                       uint64_t *seed)
{
    static uint32_t numbers[RUNS + NUMBERS_READ_AHEAD];
    static uint64_t words[RUNS * LONGEST + WORDS_READ_AHEAD];
    struct plain_caches plain = {.geometry = sides->passages.geometry};
    uint64_t *end = words, single[1 + WORDS_READ_AHEAD] = {0};
    for (unsigned run = 0, at = 0, chosen = 0; run < RUNS; run++) {
        struct random_block *block = &blocks[at];
        uint64_t base = random_base(seed);
        numbers[run] = block->whole->number;
        end = make_words(&sides[0], block->whole, base, end);
        for (unsigned index = 0; index < block->instructions; index++) {
            struct cache_counts *counts = &block->plain[index];
            plain_access(&plain, LEVEL_L1I, block->singles[index]->start, LENGTH, counts);
            if (make_words(&sides[1], block->singles[index], base, single) > single)
                plain_access(&plain, LEVEL_L1D, *single, sizeof(uint64_t), counts);
            sim_follow(sides[1].thread, &block->singles[index]->number, 1, single);
        }
        unsigned lowest = run / SPELL * 2, turn = (run + 1) % PHRASE_RUNS;
        if (turn == 0)
            chosen = lowest + next_random(seed) % 4;
        at = block->ending != ENDS_NONE && next_random(seed) % 4 ? block->taken : at + 1;
        at = regular ? (turn ? chosen : 0) : at < lowest + 8 ? at : lowest;
    }
    const uint64_t *next = words;
    for (size_t done = 0, count; done < RUNS; done += count) {
        count = (1 + next_random(seed) % 500) * (regular ? PHRASE_RUNS : 1);
        count = MIN(count, RUNS - done);
        next = sim_follow(sides[0].thread, numbers + done, count, next);
    }
    assert_ptr_equal(next, end);
}

static struct geometry random_geometry(uint64_t *seed)
{
    struct geometry geometry;
    for (int level = 0; level < LEVEL_COUNT; level++) {
        static const uint32_t some_ways[] = {1, 1, 2, 2, 3, 4, 5, 8, 8, 12, 16, 19};
        uint32_t ways = some_ways[next_random(seed) % COUNT_OF(some_ways)],
                 sets = 1 + next_random(seed) % 3;
        uint32_t line_size = level >= LEVEL_DTLB1 ? 4096 : 16 << next_random(seed) % 4;
        geometry.levels[level] =
            (struct shape){(uint64_t)ways * sets, ways, line_size, ORIGIN_OPTION};
        bool is_optional = level == LEVEL_L2 || level == LEVEL_DTLB2;
        if (is_optional && next_random(seed) % 8 == 0)
            geometry.levels[level] = (struct shape){0};
    }
    if (next_random(seed) % 4 == 0) { // as real machines have it
        uint32_t ways = 4 + next_random(seed) % 3 * 4;
        geometry.levels[LEVEL_L1D] =
            (struct shape){ways == 4 ? 1024 : 64 * ways, ways, 64, ORIGIN_OPTION};
        geometry.levels[LEVEL_L2].line_size = geometry.levels[LEVEL_LL].line_size = 64;
    }
    return geometry;
}

static void compare_counts(struct random_block *block, const struct side *sides)
{
    for (unsigned index = 0; index < block->instructions; index++) {
        const struct cache_counts *single = counts_at(sides[1].thread, block->singles[index], 0);
        assert_memory_equal(counts_at(sides[0].thread, block->whole, index * LENGTH), single,
                            sizeof *single);
        block->plain[index].branch_misses = single->branch_misses;
        assert_memory_equal(&block->plain[index], single, sizeof *single);
    }
}

UNIT_TEST(no_shortcut_changes_a_figure)
{
    size_t phrases = 0;
    for (uint64_t round = 1; round <= 60; round++) {
        uint64_t seed = round * 0x1234567;
        struct profile *profile = profile_new();
        struct geometry geometry = random_geometry(&seed);
        struct side sides[2] = {0};
        for (struct side *side = sides; side < sides + 2; side++) {
            side->sim = sim_new(&geometry, profile);
            side->thread = sim_thread_new(side->sim, &side->passages, 1);
            sim_set_counting(side->thread, true);
        }
        struct random_block blocks[BLOCKS];
        make_blocks(blocks, sides, &seed);
        run_blocks(blocks, sides, round % 2, &seed);
        results_mount(sides[0].sim, NULL);
        results_mount(sides[1].sim, NULL);

        for (struct random_block *block = blocks; block < blocks + BLOCKS; block++)
            compare_counts(block, sides);
        phrases += sides[0].passages.book.count;
        for (struct side *side = sides; side < sides + 2; side++) {
            map_free(&side->thread->results.by_place); // which has no module to be saved under
            sim_thread_finish(side->thread, 0);
            sim_finish(side->sim);
            passages_free(&side->passages);
        }
        profile_free(profile);
    }
    assert_in_range(phrases, 100, 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_shortcut_changes_a_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
