// Hands the records in a thread's feed to the simulator.
#include "count/inline/feed.h"

#include <string.h>

enum { CHUNK = 1 << FEED_CHUNK_BITS, FEED_SIZE = CHUNK * FEED_CHUNKS };
_Static_assert(RECORD_WORDS * sizeof(uint64_t) <= FEED_MARGIN, "a record fits in the margin");

size_t feed_size(const struct cache *cache)
{
    return cache->counter->sim ? FEED_SIZE + 2 * CHUNK : 0; // with room to align it
}

static void empty(struct lane *lane)
{
    lane->feed_offset = FEED_MARGIN;
    lane->memory->feed_cursor = lane->memory->feed + FEED_MARGIN;
    lane->memory->feed_written = lane->memory->feed_read = lane->memory->feed_resume = 0;
}

void feed_open(struct lane *lane, size_t offset)
{
    lane->memory->feed = (lane->remote + offset + CHUNK - 1) / CHUNK * CHUNK;
    lane->feed = (uint8_t *)lane->memory + (lane->memory->feed - lane->remote);
    empty(lane);
}

static const uint64_t *word_at_offset(const struct lane *lane, uint64_t offset)
{
    return (const uint64_t *)(lane->feed + offset);
}

static uint64_t chunk_start(const struct lane *lane)
{
    return lane->memory->feed_read % FEED_CHUNKS * CHUNK + FEED_MARGIN;
}

static void follow_to(struct lane *lane, uint64_t end)
{
    const uint64_t *next = sim_follow(lane->thread->sim, word_at_offset(lane, lane->feed_offset),
                                      word_at_offset(lane, end));
    lane->feed_offset = (const uint8_t *)next - lane->feed;
}

static void finish_chunk(struct lane *lane)
{
    follow_to(lane, chunk_start(lane) - FEED_MARGIN + CHUNK);
    atomic_store_explicit(&lane->memory->feed_read, lane->memory->feed_read + 1,
                          memory_order_release);
    lane->feed_offset = chunk_start(lane);
}

bool feed_read(struct lane *lane, bool all)
{
    struct lane_memory *memory = lane->memory;
    uint64_t written = atomic_load_explicit(&memory->feed_written, memory_order_acquire);
    uint64_t before = memory->feed_read;
    while (memory->feed_read < written && (all || memory->feed_read == before))
        finish_chunk(lane);
    return before < written;
}

static bool is_in_chunk(const struct lane *lane, remote_address cursor)
{
    return cursor - lane->memory->feed - chunk_start(lane) < CHUNK;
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

// What the record would be. Words that the rest of the block would have made are of no account.
static void improvise_record(const struct lane *lane, const struct feed_plan *plan, uint32_t done,
                             bool begun, const struct registers *registers, uint64_t *record)
{
    memcpy(record, lane->memory->stage, sizeof lane->memory->stage);
    record[0] = plan->header;
    for (size_t word = 1; word < record_words(plan->header); word++) {
        struct source source = plan->sources[word];
        if (source.name < GENERAL_REGISTERS && source.staged_at >= done + begun)
            record[word] = registers_general(registers, source.name);
    }
}

// A record that was written too soon is still in the last chunk, so it can be taken back.
static void take_back_record(struct lane *lane, const struct feed_plan *plan, uint64_t *record)
{
    size_t size = record_words(plan->header) * sizeof *record;
    lane->memory->feed_cursor -= size;
    uint64_t offset = (lane->memory->feed_cursor - lane->memory->feed) % FEED_SIZE;
    memcpy(record, word_at_offset(lane, offset), size);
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
    uint64_t record[RECORD_WORDS];
    if (partly && written)
        take_back_record(lane, plan, record);
    else if (partly)
        improvise_record(lane, plan, done, begun, registers, record);
    feed_read_to(lane, lane->memory->feed_cursor);
    empty(lane);
    if (partly)
        sim_follow_part(sim, record, done, begun);
    else if (block && !plan)
        sim_arrive(sim, block->at.address);
}
