// The memory that copied code shares with the tracer. Assembly includes this too.
#pragma once

// A lane is one thread's. Fields that the tracer polls have cache lines of their own.
#define LANE_SAVED 0 // registers that copied code has borrowed
#define LANE_CURSOR 64
#define LANE_SITE 72
#define LANE_TARGET 80
#define LANE_DIRECTORY 88
#define LANE_LOG 96
#define LANE_PROGRAM_VALUE 104
#define LANE_CALL_TIME 112
#define LANE_REQUEST 128
#define LANE_PATIENCE 132
#define LANE_ANSWER 136
#define LANE_CHUNKS_WRITTEN 192
#define LANE_CHUNKS_READ 256
#define LANE_CALL_VALUE 320
#define LANE_FEED 328
#define LANE_FEED_CURSOR 336
#define LANE_FEED_RESUME 344
#define LANE_FEED_WORDS 352
#define LANE_FEED_WRITTEN 384
#define LANE_FEED_READ 448
#define LANE_STAGE 512
#define LANE_EXECUTED 768
#define LANE_SYSCALLS 1024
#define LANE_COUNTDOWNS (LANE_SYSCALLS + 0x10000)
#define COUNTDOWN_LIMIT 4096
#define LANE_COUNTERS (LANE_COUNTDOWNS + 8 * COUNTDOWN_LIMIT)

// The running count of instructions is a sum, since additions to one cell would wait for each
// other.
#define EXECUTED_CELLS 4

// What a thread can ask of the tracer.
#define REQUEST_LINK 1   // LANE_SITE is LINK_SITE plus the number of a link that has no target yet
#define REQUEST_LOOKUP 2 // the directory lacks LANE_SITE's pad for LANE_TARGET
#define REQUEST_ROOM 3   // the log or the feed is full

#define LINK_SITE 0x80000000

// The log of transfers is a ring of aligned chunks.
#define LOG_CHUNK_BITS 16
#define LOG_CHUNKS 16

// So is the simulator's feed. A chunk has the numbers of some passages, which end at a multiple of
// 64 KiB, and then room for as many words as they can have.
#define FEED_CHUNK_BITS 21
#define FEED_CHUNKS 8
#define FEED_NUMBERS 0x9000
#define FEED_WORDS 0x10000

// The directory is a hash table of pads, probed linearly, that follows a header.
#define RETURN_SITE 0
#define DIRECTORY_MASK 0 // in the header: the size of the entries, less one entry
#define DIRECTORY_ENTRY_BITS 5
#define DIRECTORY_TARGET 0
#define DIRECTORY_SITE 8
#define DIRECTORY_SHORTCUT 16
#define DIRECTORY_PAD 24
#define DIRECTORY_MULTIPLIER 0x9e3779b97f4a7c15

// A shortcut table gives, by the low bits of a target, the pad that was last used there.
#define SHORTCUT_BITS 16

#ifndef __ASSEMBLER__

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct lane_memory {
    uint64_t saved[8];
    alignas(64) uint64_t cursor; // where the next record of the log goes
    uint32_t site;
    uint64_t target;
    _Atomic uint64_t directory;
    uint64_t log;
    uint64_t program_value; // of the register that leads to the lane
    uint64_t call_time;     // by emit_clock, when the last system call began

    // The thread spins for `patience` turns, or until the request is cleared. Then it traps.
    alignas(64) _Atomic uint32_t request;
    _Atomic uint32_t patience;
    uint64_t answer; // where it goes on

    alignas(64) _Atomic uint64_t chunks_written;
    alignas(64) _Atomic uint64_t chunks_read;
    alignas(64) uint64_t call_value; // that the result of that call has replaced

    uint64_t feed, feed_cursor; // where the next number goes
    uint64_t feed_resume;       // where a thread that is between two chunks goes on
    uint64_t feed_words;        // where the next word goes
    alignas(64) _Atomic uint64_t feed_written;
    alignas(64) _Atomic uint64_t feed_read;
    alignas(64) uint64_t stage[32];    // words of the next record
    uint64_t executed[EXECUTED_CELLS]; // less what is pending

    alignas(256) uint8_t syscalls[0x10000]; // nonzero for the calls that must trap
    uint64_t countdowns[COUNTDOWN_LIMIT];   // calls that may yet pass without a trap
    uint64_t counters[];
};

struct directory_entry {
    _Atomic uint64_t target;
    uint64_t site;
    uint64_t shortcut;    // the address of its slot in a shortcut table
    _Atomic uint64_t pad; // 0 in a vacant entry
};

#define LANE_FIELD_IS(field, offset)                                                               \
    _Static_assert(offsetof(struct lane_memory, field) == (offset), #field)
LANE_FIELD_IS(executed, LANE_EXECUTED);
LANE_FIELD_IS(cursor, LANE_CURSOR);
LANE_FIELD_IS(site, LANE_SITE);
LANE_FIELD_IS(target, LANE_TARGET);
LANE_FIELD_IS(directory, LANE_DIRECTORY);
LANE_FIELD_IS(log, LANE_LOG);
LANE_FIELD_IS(program_value, LANE_PROGRAM_VALUE);
LANE_FIELD_IS(call_time, LANE_CALL_TIME);
LANE_FIELD_IS(call_value, LANE_CALL_VALUE);
LANE_FIELD_IS(request, LANE_REQUEST);
LANE_FIELD_IS(patience, LANE_PATIENCE);
LANE_FIELD_IS(answer, LANE_ANSWER);
LANE_FIELD_IS(chunks_written, LANE_CHUNKS_WRITTEN);
LANE_FIELD_IS(chunks_read, LANE_CHUNKS_READ);
LANE_FIELD_IS(feed, LANE_FEED);
LANE_FIELD_IS(feed_cursor, LANE_FEED_CURSOR);
LANE_FIELD_IS(feed_resume, LANE_FEED_RESUME);
LANE_FIELD_IS(feed_words, LANE_FEED_WORDS);
LANE_FIELD_IS(feed_written, LANE_FEED_WRITTEN);
LANE_FIELD_IS(feed_read, LANE_FEED_READ);
LANE_FIELD_IS(stage, LANE_STAGE);
LANE_FIELD_IS(syscalls, LANE_SYSCALLS);
LANE_FIELD_IS(countdowns, LANE_COUNTDOWNS);
LANE_FIELD_IS(counters, LANE_COUNTERS);
_Static_assert(sizeof(struct directory_entry) == 1 << DIRECTORY_ENTRY_BITS, "directory entry");

// The byte offset, before masking, at which the search for an entry starts.
static inline uint64_t directory_hash(uint64_t site, uint64_t target)
{
    return (target + (site << 32)) * DIRECTORY_MULTIPLIER >> 32;
}

#endif
