// With the cache collector, each block is a passage, and writes its number and its words to the
// thread's feed: a ring of chunks that the tracer simulates while the program runs.
//
// They are written in one go, near the end of the block. A register that will have changed by
// then is staged in the lane first. This code comes before an instruction, as its prelude, and
// leaves every register as it was.
#pragma once

#include "count/inline/cache.h"

// feed_emit.c. Given a NULL `feeder`, these do nothing.

struct feeder *feeder_new(struct cache *cache,
                          struct emitter *emitter); // NULL without the collector
void feeder_begin(struct feeder *feeder, struct block *block);
bool feeder_is_full(const struct feeder *feeder);
// Emits the prelude of the next instruction of the body.
void feeder_add(struct feeder *feeder, struct original instruction);
// Ends the body. `last` is the branch that comes after it, or NULL.
void feeder_finish(struct feeder *feeder, const struct original *last);

// Where a word of the record comes from.
struct source {
    uint8_t name;
    uint16_t staged_at; // the instruction in whose prelude, or STILL_HELD
};

struct feed_plan {
    uint32_t number;
    uint16_t written_at;    // the instruction in whose prelude the feed is written
    uint16_t after_writing; // the rest of that prelude, in bytes
    uint8_t source_count;
    uint16_t *preludes; // their sizes, up to the end of the body
    struct source sources[];
};

static inline uint32_t prelude_size(const struct block *block, uint32_t instruction)
{
    return block->feed ? block->feed->preludes[instruction] : 0;
}

// feed.c. These do nothing without the collector.

size_t feed_size(const struct cache *cache);
// The feed goes in that much of the lane's piece, from `offset` on.
void feed_open(struct lane *lane, size_t offset);
// Simulates the chunks that are full, or only the first few. Returns whether there was any.
bool feed_read(struct lane *lane, bool all);
// With regions the log leads, since only it tells which runs count. It gives these cursors.
void feed_read_to(struct lane *lane, remote_address cursor);
// The thread's `outside` has changed there, on its way to `target`.
void feed_cross(struct lane *lane, remote_address cursor, remote_address target);
// Simulates all that a thread did before it left copied code, `done` instructions into a block,
// if any. `begun` says whether it was through the next prelude.
void feed_leave(struct lane *lane, const struct block *block, uint32_t done, bool begun,
                const struct registers *registers);
