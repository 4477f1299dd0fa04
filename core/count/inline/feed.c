// Hands what is in a thread's feed to the simulator.
#include "count/inline/feed.h"

#include <string.h>

enum { CHUNK = 1 << FEED_CHUNK_BITS, FEED_SIZE = CHUNK * FEED_CHUNKS, ALIGNMENT = FEED_WORDS };
_Static_assert((FEED_WORDS - FEED_NUMBERS) / sizeof(uint32_t) * MOST_PASSAGE_WORDS *
                       sizeof(uint64_t) <
                   CHUNK - FEED_WORDS,
               "the words fit");

size_t feed_size(const struct cache *cache)
{
    return cache->counter->sim ? FEED_SIZE + ALIGNMENT : 0;
}

static uint64_t chunk_start(const struct lane *lane)
{
    return lane->memory->feed_read % FEED_CHUNKS * CHUNK;
}

static void open_chunk(struct lane *lane)
{
    lane->feed_offset = chunk_start(lane) + FEED_NUMBERS;
    lane->feed_words = (const uint64_t *)(lane->feed + chunk_start(lane) + FEED_WORDS);
}

static void empty(struct lane *lane)
{
    lane->memory->feed_cursor = lane->memory->feed + FEED_NUMBERS;
    lane->memory->feed_words = lane->memory->feed + FEED_WORDS;
    lane->memory->feed_written = lane->memory->feed_read = lane->memory->feed_resume = 0;
    open_chunk(lane);
}

void feed_open(struct lane *lane, size_t offset)
{
    lane->memory->feed = (lane->remote + offset + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    lane->feed = (uint8_t *)lane->memory + (lane->memory->feed - lane->remote);
    empty(lane);
}

static void follow_to(struct lane *lane, uint64_t end)
{
    if (end <= lane->feed_offset)
        return;
    lane->feed_words =
        sim_follow(lane->thread->sim, (const uint32_t *)(lane->feed + lane->feed_offset),
                   (end - lane->feed_offset) / sizeof(uint32_t), lane->feed_words);
    lane->feed_offset = end;
}

static void finish_chunk(struct lane *lane)
{
    follow_to(lane, chunk_start(lane) + FEED_WORDS);
    atomic_store_explicit(&lane->memory->feed_read, lane->memory->feed_read + 1,
                          memory_order_release);
    open_chunk(lane);
}

bool feed_read(struct lane *lane, bool all)
{
    struct lane_memory *memory = lane->memory;
    uint64_t written = atomic_load_explicit(&memory->feed_written, memory_order_acquire);
    uint64_t before = memory->feed_read;
    while (memory->feed_read < written && (all || memory->feed_read < before + FEED_CHUNKS / 4))
        finish_chunk(lane);
    return before < written;
}

static bool is_in_chunk(const struct lane *lane, remote_address cursor)
{
    return cursor - lane->memory->feed - chunk_start(lane) <= FEED_WORDS;
}

void feed_read_to(struct lane *lane, remote_address cursor)
{
    if (!lane->thread->sim)
        return;
    while (!is_in_chunk(lane, cursor) && lane->memory->feed_read < lane->memory->feed_written)
        finish_chunk(lane);
    if (is_in_chunk(lane, cursor))
        follow_to(lane, cursor - lane->memory->feed);
}

void feed_cross(struct lane *lane, remote_address cursor, remote_address target)
{
    struct sim_thread *sim = lane->thread->sim;
    if (!sim)
        return;
    feed_read_to(lane, cursor);
    sim_arrive(sim, target);
    sim_set_counting(sim, !lane->thread->outside);
}

// What the words would be. Those that the rest of the block would have made are of no account.
static void improvise_words(const struct lane *lane, const struct feed_plan *plan, uint32_t done,
                            bool begun, const struct registers *registers, uint64_t *words)
{
    uint64_t record[RECORD_WORDS];
    memcpy(record, lane->memory->stage, sizeof record);
    for (size_t word = 0; word < plan->source_count; word++) {
        struct source source = plan->sources[word];
        if (source.name < GENERAL_REGISTERS && source.staged_at >= done + begun)
            record[word] = registers_general(registers, source.name);
    }
    sim_make_words(lane->thread->sim, plan->number, record, words);
}

void feed_leave(struct lane *lane, const struct block *block, uint32_t done, bool begun,
                const struct registers *registers)
{
    struct sim_thread *sim = lane->thread->sim;
    if (!sim)
        return;
    const struct feed_plan *plan = block ? block->feed : NULL;
    bool written = plan && done + begun > plan->written_at;
    bool partly = plan && (!written || done < block_instructions(block));
    if (partly && written) // too soon, so it is still in the last chunk and can be taken back
        lane->memory->feed_cursor -= sizeof plan->number;
    feed_read_to(lane, lane->memory->feed_cursor);
    uint64_t improvised[MOST_PASSAGE_WORDS + WORDS_READ_AHEAD] = {0};
    if (partly && !written)
        improvise_words(lane, plan, done, begun, registers, improvised);
    if (partly)
        sim_follow_part(sim, plan->number, written ? lane->feed_words : improvised, done, begun);
    else if (block && !plan)
        sim_arrive(sim, block->at.address);
    empty(lane);
}
