// How returns and indirect branches find their pads: by a shortcut table, which may be wrong, and
// then by the directory. The program's threads read both while the tracer adds to them.
#include "count/inline/cache.h"

#define FORGOTTEN UINT64_MAX // as a target
enum {
    FIRST_ENTRIES = 1 << 13,
    GROWTH = 4,
    PLENTY = 1 << 19,
    SITES_PER_TABLE = 1 << SHORTCUT_BITS,
    TABLE_SIZE = sizeof(uint64_t) << SHORTCUT_BITS,
    TABLE_STRIDE = 1 << 20,
    TABLE_PLACES = 32,
};

// The first entry is the header.
static struct directory_entry *entries_of(struct piece piece)
{
    return (struct directory_entry *)piece.local + 1;
}

static uint64_t *mask_of(struct piece piece)
{
    return (uint64_t *)(piece.local + DIRECTORY_MASK);
}

static size_t capacity_of(struct piece piece)
{
    return piece.local ? (*mask_of(piece) >> DIRECTORY_ENTRY_BITS) + 1 : 0;
}

static struct directory_entry *probe(struct piece piece, uint32_t site, remote_address target)
{
    size_t mask = capacity_of(piece) - 1;
    for (size_t index = directory_hash(site, target) >> DIRECTORY_ENTRY_BITS;; index++) {
        struct directory_entry *entry = &entries_of(piece)[index & mask];
        if (!entry->pad || (entry->target == target && entry->site == site))
            return entry;
    }
}

static void fill(struct directory_entry *entry, uint32_t site, remote_address target,
                 remote_address shortcut, uint64_t pad)
{
    atomic_store_explicit(&entry->target, target, memory_order_relaxed);
    entry->site = site;
    entry->shortcut = shortcut;
    atomic_store_explicit(&entry->pad, pad, memory_order_release);
}

static bool grow(struct client client)
{
    struct cache *cache = client.cache;
    struct piece old = cache->directory.entries;
    size_t capacity = old.local ? capacity_of(old) * GROWTH : FIRST_ENTRIES;
    struct piece fresh = shared_map(&cache->shared, &cache->shared.data, client.thread,
                                    (capacity + 1) << DIRECTORY_ENTRY_BITS, ANYWHERE);
    if (!fresh.local)
        return false;
    *mask_of(fresh) = (capacity - 1) << DIRECTORY_ENTRY_BITS;
    for (size_t index = 0; index < capacity_of(old); index++) {
        const struct directory_entry *entry = &entries_of(old)[index];
        if (entry->pad && entry->target != FORGOTTEN)
            fill(probe(fresh, entry->site, entry->target), entry->site, entry->target,
                 entry->shortcut, entry->pad);
    }
    cache->directory.entries = fresh;
    VEC_EACH (lane, &cache->lanes)
        (*lane)->memory->directory = fresh.remote;
    return true;
}

static uint64_t lookup_routine(const struct arena *arena, bool for_returns)
{
    return emit_routine(&arena->emitter, for_returns ? routines_find_return : routines_find)
        .address;
}

// The top of the reachable range is furthest from any heap. A huge program may leave only the
// bottom.
static bool add_table(struct client client, const struct arena *arena)
{
    struct shared *shared = &client.cache->shared;
    struct directory *directory = &client.cache->directory;
    struct piece table = {0};
    for (size_t turn = directory->shortcuts.count; !table.local && turn < TABLE_PLACES * 2;
         turn++) {
        remote_address address = turn < TABLE_PLACES
                                     ? (emit_highest_table / TABLE_STRIDE - 1 - turn) * TABLE_STRIDE
                                     : (turn - TABLE_PLACES + 1) * TABLE_STRIDE;
        table = shared_map(shared, &shared->data, client.thread, TABLE_SIZE, address);
    }
    if (!table.local)
        return false;
    uint64_t lookup = lookup_routine(arena, !directory->shortcuts.count);
    for (size_t index = 0; index < 1 << SHORTCUT_BITS; index++)
        ((uint64_t *)table.local)[index] = lookup;
    VEC_PUSH(&directory->shortcuts, table);
    return true;
}

static size_t table_of(uint32_t site)
{
    return site == RETURN_SITE ? 0 : 1 + site / SITES_PER_TABLE;
}

bool directory_reserve(struct client client, const struct arena *arena)
{
    struct directory *directory = &client.cache->directory;
    if ((directory->used + UNIT_BLOCKS + 1) * 4 > capacity_of(directory->entries) * 3 &&
        !(client.stopped && grow(client)))
        return false;
    while (directory->shortcuts.count <= table_of(client.cache->sites.count + UNIT_BLOCKS))
        if (!client.stopped || !add_table(client, arena))
            return false;
    return true;
}

void directory_reserve_plenty(struct client client)
{
    while (capacity_of(client.cache->directory.entries) < PLENTY && grow(client))
        continue;
}

struct shortcuts directory_shortcuts(const struct cache *cache, uint32_t site)
{
    return (struct shortcuts){cache->directory.shortcuts.items[table_of(site)].remote, site};
}

struct relocated directory_find(const struct cache *cache, uint32_t site, remote_address target)
{
    return (struct relocated){probe(cache->directory.entries, site, target)->pad};
}

void directory_add(struct cache *cache, uint32_t site, remote_address target, struct relocated pad)
{
    remote_address shortcut =
        directory_shortcuts(cache, site).table + emit_shortcut_index(site, target) * sizeof pad;
    fill(probe(cache->directory.entries, site, target), site, target, shortcut, pad.address);
    cache->directory.used++;
}

void directory_remove(struct cache *cache, uint32_t site, remote_address target)
{
    struct directory_entry *entry = probe(cache->directory.entries, site, target);
    if (!entry->pad)
        return;
    entry->target = FORGOTTEN;
    _Atomic uint64_t *table = (void *)cache->directory.shortcuts.items[table_of(site)].local;
    table[emit_shortcut_index(site, target)] =
        lookup_routine(cache->arenas.items[0], site == RETURN_SITE);
}
