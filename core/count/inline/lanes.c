// Each thread counts in a lane of its own, which the next thread reuses.
#include <string.h>

#include "count/inline/feed.h"

enum {
    LOG_CHUNK = 1 << LOG_CHUNK_BITS,
    LOG_SIZE = LOG_CHUNK * LOG_CHUNKS,
    LOG_OFFSET = LANE_COUNTERS + COUNTER_LIMIT * sizeof(uint64_t),
    LANE_SIZE = LOG_OFFSET + LOG_SIZE + LOG_CHUNK, // with room to align the log
};

void lane_watch_syscalls(struct lane *lane, bool every)
{
    if (every)
        memset(lane->memory->syscalls, true, SYSCALL_LIMIT);
    else
        memcpy(lane->memory->syscalls, lane->cache->counter->syscall_interest, SYSCALL_LIMIT);
}

static struct lane *add_lane(struct client client)
{
    struct cache *cache = client.cache;
    struct piece piece = shared_map(&cache->shared, &cache->shared.data, client.thread,
                                    LANE_SIZE + feed_size(cache), ANYWHERE);
    if (!piece.local)
        return NULL;
    remote_address log = (piece.remote + LOG_OFFSET + LOG_CHUNK - 1) / LOG_CHUNK * LOG_CHUNK;
    struct lane *lane = POOL_NEW(&cache->pool, struct lane);
    *lane = (struct lane){.cache = cache,
                          .memory = (struct lane_memory *)piece.local,
                          .remote = piece.remote,
                          .log = piece.local + (log - piece.remote)};
    lane->memory->log = lane->memory->cursor = log;
    lane->memory->directory = cache->directory.entries.remote;
    feed_open(lane, LANE_SIZE);
    lane_watch_syscalls(lane, false);
    VEC_PUSH(&cache->lanes, lane);
    return lane;
}

struct lane *lane_acquire(struct client client, struct counted_thread *thread)
{
    struct cache *cache = client.cache;
    struct lane *lane = cache->free_lanes.count ? VEC_POP(&cache->free_lanes) : add_lane(client);
    if (lane)
        lane->thread = thread;
    return lane;
}

// The cursor may have left a chunk that is not yet counted as written, or not yet have wrapped.
static uint64_t log_written(const struct lane_memory *memory, bool stopped)
{
    uint64_t whole =
        atomic_load_explicit(&memory->chunks_written, memory_order_acquire) * LOG_CHUNK;
    uint64_t cursor = stopped ? __atomic_load_n(&memory->cursor, __ATOMIC_ACQUIRE) : 0;
    return stopped ? whole + (cursor - memory->log - whole) % LOG_SIZE : whole;
}

bool lane_read_log(struct lane *lane, bool stopped)
{
    if (!lane->thread->stack && !is_traced(lane->cache))
        return false;
    uint64_t written = log_written(lane->memory, stopped), before = lane->log_read;
    while (lane->log_read < written && (stopped || lane->log_read == before)) {
        uint64_t chunk_end = (lane->log_read / LOG_CHUNK + 1) * LOG_CHUNK;
        uint64_t size = (chunk_end < written ? chunk_end : written) - lane->log_read;
        const struct transfer *records = (const void *)(lane->log + lane->log_read % LOG_SIZE);
        if (is_traced(lane->cache))
            trace_follow(lane, records, size / sizeof *records);
        else
            call_stack_follow(lane->thread->stack, records, size / sizeof *records);
        lane->log_read += size;
        atomic_store_explicit(&lane->memory->chunks_read, lane->log_read / LOG_CHUNK,
                              memory_order_release);
    }
    return lane->log_read != before;
}

void lane_release(struct lane *lane)
{
    lane_read_log(lane, true);
    feed_leave(lane, NULL, 0, false, NULL);
    flow_collect(lane);
    struct lane_memory *memory = lane->memory;
    memory->cursor = memory->log;
    memory->chunks_written = memory->chunks_read = lane->log_read = 0;
    memory->request = memory->site = 0;
    if (is_traced(lane->cache))
        memset(memory->countdowns, 0, sizeof memory->countdowns);
    lane->thread = NULL;
    VEC_PUSH(&lane->cache->free_lanes, lane);
}
