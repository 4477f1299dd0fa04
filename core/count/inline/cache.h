// The copied code of one address space, as a graph of blocks and links.
//
// Most links have no counter. Each block may have one such derived link, which carries whatever
// entered the block and did not leave another way; derived links form no cycle. Likewise the
// running count of instructions is rarely updated: at a block's start it is short by the block's
// `pending`.
#pragma once

#include "arch/emit.h"
#include "count/engine.h"
#include "tracee/shared.h"

struct block {
    struct indexed at;     // its native address
    struct span *span;     // that starts here; NULL where there was no code
    struct relocated code; // 0 until it is emitted
    struct link *derived;
    struct guard *guard;          // in code that can change
    const struct feed_plan *feed; // with the cache collector

    // Its first instructions are copied one by one. A branch, or a link to the rest of the span,
    // or a trap for the step engine to take over, comes after them.
    uint32_t body_offset, body_end;        // from `code`
    uint32_t body_size, body_instructions; // as the program has them
    uint16_t syscall_offset;               // from the end of the body, or 0
    bool ends_span; // the branch after the body is the span's last instruction
    bool dead;      // starts with a trap
    bool pending_known;
    int32_t pending;
    uint32_t detour; // while its unit is emitted: one that may go just before it

    // While a thread's counts are worked out.
    bool visited;
    uint32_t unsolved_inputs;
    int64_t flow;
};

struct guard {
    struct link *to_newer;
    struct block *oldest; // at this address, whose `to_newer` is kept pointing at the newest
};

enum link_kind {
    LINK_EDGE,   // from the last instruction of a span
    LINK_RETURN, // from any return instruction, so it has no `from`
    LINK_WITHIN, // to the rest of the same span
    LINK_STALE,  // from a block whose code has changed, before it has run
};

struct link {
    struct block *from, *to; // `to` is NULL until the target is copied
    remote_address target;
    struct jump exit;       // that waits for the target
    struct relocated entry; // that `exit` leads to, once there is a target
    uint32_t counter;       // 0 for none
    unsigned exit_arena : 16;
    enum link_kind kind : 8;
    bool falls : 1; // to the next instruction
    bool through_pad : 1;
    bool work_done : 1, counted_before_exit : 1;
};

// What the code from here on is part of, for a thread that is found there.
enum mark_kind { MARK_ROUTINES, MARK_BLOCK, MARK_BEFORE_COUNT, MARK_AFTER_COUNT };

struct mark {
    uint32_t offset;
    enum mark_kind kind;
    union {
        struct block *block;
        struct link *link;
    };
};

struct arena {
    struct piece piece;
    struct emitter emitter;
    unsigned number;
    remote_address wanted_near; // what it was mapped for, if it could not be put there
    VEC(struct mark) marks;
    VEC(struct link *) stubs;
};

// What has been copied from a region.
struct pad_key {
    uint32_t site;
    remote_address target;
};

struct copies {
    VEC(struct block *) blocks;
    VEC(struct pad_key) pads;
};

struct directory {
    struct piece entries;
    size_t used;
    VEC(struct piece) shortcuts; // the table for returns, then those for indirect branches
};

// What the tracer needs to follow a link in a trace.
struct hop {
    struct span *to; // or NULL
    uint32_t instructions : 28, flags : 4;
    uint32_t transfer; // its number for totals
    uint32_t from_end, to_end;
};

struct cache {
    struct counter *counter;
    struct code *code;
    struct passages *passages;
    struct shared shared;
    struct pool pool;
    struct address_index blocks; // the live ones, by address
    VEC(struct arena *) arenas;
    struct directory directory;
    VEC(struct link *) counted; // by counter; the first is unused
    VEC(struct link *) waiting; // links that got a stub, by their number
    VEC(struct block *) sites;  // indirect branches; the first stands for returns
    VEC(struct lane *) lanes, free_lanes;
    VEC(struct hop) hops;       // by counter
    struct map ends;            // numbers for the last instructions of spans
    VEC(uint32_t) silent_links; // by end: a counter, or 0
    struct map awaited;         // the addresses at which returns stop
    int64_t opened_ns;
    uint64_t opened_time; // by emit_clock
};

struct lane {
    struct cache *cache;
    struct counted_thread *thread; // NULL while it is free
    struct lane_memory *memory;
    remote_address remote;
    const uint8_t *log;
    uint64_t log_read; // bytes, ever
    struct span *span; // that the trace has got to
    uint32_t end;      // of that
    const uint8_t *feed;
    uint64_t feed_offset;       // of the next number to simulate
    const uint64_t *feed_words; // its words

    struct map moves; // by block: how often the thread was put there, less taken from there
};

struct listeners {
    struct lane *lanes[8];
    size_t next;
    bool polled;
};

// One translation is no larger than this.
enum { UNIT_BLOCKS = 64, UNIT_BYTES = 1 << 18, BLOCK_BYTES = 1 << 16 };
enum { COUNTER_LIMIT = 1 << 23 };

// Who is waiting for a translation. Memory can be mapped only while the thread is stopped.
struct client {
    struct cache *cache;
    struct thread *thread;
    bool stopped;
};

// arenas.c

// An arena near the address, with room for one translation, or NULL.
struct arena *arena_for(struct client client, remote_address address);
struct arena *arena_holding(const struct cache *cache, uint64_t address);
void arena_mark(struct arena *arena, enum mark_kind kind, void *part);
struct mark arena_find_mark(const struct arena *arena, uint64_t address);
void arena_free(struct arena *arena);

// directory.c

// Makes room for the pads and indirect branches of one translation.
bool directory_reserve(struct client client, const struct arena *arena);
void directory_reserve_plenty(struct client client);
struct shortcuts directory_shortcuts(const struct cache *cache, uint32_t site);
struct relocated directory_find(const struct cache *cache, uint32_t site, remote_address target);
void directory_add(struct cache *cache, uint32_t site, remote_address target, struct relocated pad);
void directory_remove(struct cache *cache, uint32_t site, remote_address target);

// links.c

struct link *link_new(struct cache *cache, enum link_kind kind, struct block *from,
                      remote_address target);
// Makes it its block's derived link, unless that would close a cycle.
bool link_derive(const struct cache *cache, struct link *link);
bool link_has_work(struct client client, const struct link *link);
// Emits its counting. Returns whether a jump must follow.
bool link_emit_work(struct client client, struct arena *arena, struct link *link);
// Emits a jump to its target, which has been emitted.
void link_emit_jump(struct client client, struct arena *arena, struct link *link);
// Emits its counting, where that is known, and a jump that waits for link_attach.
void link_emit_exit(struct client client, struct arena *arena, struct link *link);
struct mark link_waiting_mark(struct link *link);
void link_attach(struct client client, struct link *link, struct block *to);
// The flags that must survive on the way to this span.
unsigned flags_live_in(struct client client, struct region *region, const struct span *span,
                       remote_address address);

// translate.c

// These return NULL or 0 when there is no room, or none without stopping the thread.
struct block *translate_block(struct client client, remote_address address);
struct relocated translate_link(struct client client, struct link *link);
struct relocated translate_pad(struct client client, uint32_t site, remote_address target);

void translate_forget(struct cache *cache, struct region *region);
struct copies *copies_of(struct region *region);
void copies_free(struct region *region);
void publish_pad(struct cache *cache, struct region *region, uint32_t site, remote_address target,
                 struct relocated pad);

// requests.c

void requests_listen(struct lane *lane);
void requests_ignore(struct lane *lane);
// Returns false if the request is still open.
bool requests_serve(struct lane *lane, bool stopped);
bool requests_poll(struct counter *counter);
void requests_before_sleep(struct counter *counter);

// lanes.c

struct lane *lane_acquire(struct client client, struct counted_thread *thread);
// Follows the thread's log: all of it if the thread is stopped, else one full chunk, if any.
bool lane_read_log(struct lane *lane, bool stopped);
void lane_watch_syscalls(struct lane *lane, bool every);
void lane_release(struct lane *lane);

// trace.c

// Emits a link's work. Returns whether a jump must follow.
bool trace_emit(struct cache *cache, struct arena *arena, struct link *link, struct span *to);
void trace_follow(struct lane *lane, const struct transfer *records, size_t count);
// The thread is at a trap that follows the link's record.
void trace_on_trap(struct lane *lane, const struct link *link);
void trace_enter(struct lane *lane, struct span *span);
// The thread has been taken from copied code, `done` instructions into a block.
void trace_leave(struct lane *lane, const struct block *block, uint32_t done);
void trace_stop_returns_to(struct cache *cache, remote_address address);

static inline bool is_traced(const struct cache *cache)
{
    return cache->counter->passes;
}

// flow.c

// Moves the lane's counts to its thread's tally and to the edges, and clears them.
void flow_collect(struct lane *lane);

static inline struct relocated block_body_end(const struct block *block)
{
    return (struct relocated){block->code.address + block->body_end};
}

static inline struct original block_original(const struct block *block, uint32_t index,
                                             uint32_t offset)
{
    const struct span *span = block->span;
    return (struct original){span->bytes + offset, span->lengths[index], span->relatives[index],
                             block->at.address + offset};
}

static inline uint32_t block_instructions(const struct block *block)
{
    return block->body_instructions + block->ends_span;
}
