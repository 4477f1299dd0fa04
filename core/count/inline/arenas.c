// An arena holds copied code, then stubs, then constants. It lies near the code that it copies, so
// that PC-relative operands still reach.
#include "arch/emit_feed.h"
#include "count/inline/cache.h"

enum {
    MIB = 1 << 20,
    CODE_SIZE = 96 * MIB,
    STUBS_SIZE = 24 * MIB,
    LITERALS_SIZE = 7 * MIB,
    ARENA_SIZE = CODE_SIZE + STUBS_SIZE + LITERALS_SIZE,
    ARENA_STRIDE = 128 * MIB,

    UNIT_CODE = (UNIT_BYTES + BLOCK_BYTES) * MOST_GROWTH +
                UNIT_BLOCKS * (MOST_BYTES_PER_ENDING + MOST_FEED_BYTES),
    DETOUR_SIZE = 128, // each link that waits may yet need one
    UNIT_STUBS = UNIT_BLOCKS * 3 * STUB_SIZE,
    UNIT_LITERALS = UNIT_BLOCKS * 4 * sizeof(uint64_t),
};

static uint64_t distance(uint64_t one, uint64_t other)
{
    return one > other ? one - other : other - one;
}

static bool is_near(remote_address start, remote_address address)
{
    return distance(start, address) < emit_reach &&
           distance(start + ARENA_SIZE, address) < emit_reach;
}

static bool has(struct area area, size_t room)
{
    return (size_t)(area.end - area.next) >= room;
}

static bool arena_has_room(const struct arena *arena)
{
    const struct emitter *emitter = &arena->emitter;
    return has(emitter->code, UNIT_CODE + arena->stubs.count * DETOUR_SIZE) &&
           has(emitter->stubs, UNIT_STUBS) &&
           has(emitter->literals, UNIT_LITERALS + arena->stubs.count * sizeof(uint64_t));
}

static bool is_vacant(const mapping_list *mappings, remote_address start, remote_address end)
{
    VEC_EACH (mapping, mappings)
        if (mapping->start < end && start < mapping->end)
            return false;
    return true;
}

// Well below the code is out of the way of its heap, which grows up, and leaves room for further
// libraries. Where there is no such place, as far above it as possible.
static struct piece map_near(struct client client, remote_address address)
{
    mapping_list mappings = {0};
    thread_read_mappings(client.thread, &mappings);
    struct shared *shared = &client.cache->shared;
    struct piece piece = {0};
    int64_t most = (int64_t)(emit_reach / ARENA_STRIDE), base = (int64_t)(address / ARENA_STRIDE);
    for (int64_t turn = 0; !piece.local && turn < 2 * most; turn++) {
        int64_t strides = turn < most ? -1 - (turn + most / 2) % most : 2 * most - turn;
        remote_address start = (base + strides) * ARENA_STRIDE;
        if (base + strides > 0 && is_near(start, address) &&
            is_vacant(&mappings, start, start + ARENA_STRIDE))
            piece = shared_map(shared, &shared->code, client.thread, ARENA_SIZE, start);
    }
    mappings_free(&mappings);
    return piece.local ? piece
                       : shared_map(shared, &shared->code, client.thread, ARENA_SIZE, ANYWHERE);
}

static struct arena *add_arena(struct client client, remote_address address)
{
    struct piece piece = map_near(client, address);
    if (!piece.local)
        return NULL;
    uint8_t *stubs = piece.local + CODE_SIZE, *literals = stubs + STUBS_SIZE;
    struct arena *arena = NEW(struct arena);
    *arena = (struct arena){.piece = piece,
                            .number = client.cache->arenas.count,
                            .wanted_near = is_near(piece.remote, address) ? 0 : address,
                            .emitter = {.code = {piece.local, stubs, piece.local},
                                        .stubs = {stubs, literals, stubs},
                                        .literals = {literals, literals + LITERALS_SIZE, literals},
                                        .remote_offset = piece.remote - (uintptr_t)piece.local}};
    arena_mark(arena, MARK_ROUTINES, NULL);
    emit_routines(&arena->emitter);
    emit_publish(&arena->emitter);
    VEC_PUSH(&client.cache->arenas, arena);
    return arena;
}

static struct arena *find_arena(const struct cache *cache, remote_address address)
{
    VEC_EACH (item, &cache->arenas) {
        struct arena *arena = *item;
        bool serves = is_near(arena->piece.remote, address) ||
                      (arena->wanted_near && distance(arena->wanted_near, address) < emit_reach);
        if (serves && arena_has_room(arena))
            return arena;
    }
    return NULL;
}

struct arena *arena_for(struct client client, remote_address address)
{
    if (client.cache->counted.count + (size_t)UNIT_BLOCKS * 4 > COUNTER_LIMIT)
        fail("the program ran more code than luacpi can count: the limit is %d branches in one "
             "process. `--collect samples` has no such limit.",
             COUNTER_LIMIT);
    struct arena *arena = find_arena(client.cache, address);
    if (!arena && client.stopped)
        arena = add_arena(client, address);
    return arena && directory_reserve(client, arena) ? arena : NULL;
}

struct arena *arena_holding(const struct cache *cache, uint64_t address)
{
    VEC_EACH (arena, &cache->arenas)
        if (address - (*arena)->piece.remote < ARENA_SIZE)
            return *arena;
    return NULL;
}

void arena_mark(struct arena *arena, enum mark_kind kind, void *part)
{
    VEC_PUSH(&arena->marks, (struct mark){.offset = arena->emitter.code.next - arena->piece.local,
                                          .kind = kind,
                                          .block = part});
}

struct mark arena_find_mark(const struct arena *arena, uint64_t address)
{
    uint64_t offset = address - arena->piece.remote;
    if (offset >= CODE_SIZE)
        return link_waiting_mark(arena->stubs.items[(offset - CODE_SIZE) / STUB_SIZE]);
    size_t low = 0, high = arena->marks.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(arena->marks.items[middle].offset <= offset ? &low : &high) = middle;
    }
    return arena->marks.items[low];
}

void arena_free(struct arena *arena)
{
    VEC_FREE(&arena->marks);
    VEC_FREE(&arena->stubs);
    free(arena);
}
