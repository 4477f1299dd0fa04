// Serves a thread that needs code: at an address, at the end of a link, or behind a pad.
#include "count/inline/unit.h"

struct copies *copies_of(struct region *region)
{
    if (!region->data)
        region->data = NEW(struct copies);
    return region->data;
}

void publish_pad(struct cache *cache, struct region *region, uint32_t site, remote_address target,
                 struct relocated pad)
{
    if (directory_find(cache, site, target).address)
        return;
    directory_add(cache, site, target, pad);
    VEC_PUSH(&copies_of(region)->pads, (struct pad_key){site, target});
}

// Stands for an address with no code. Its trap hands the thread over, to fault natively.
static struct block *emit_void(struct unit *unit, remote_address address)
{
    struct block *block = POOL_NEW(&unit->client.cache->pool, struct block);
    *block = (struct block){.at.address = address,
                            .code = emit_here(&unit->arena->emitter),
                            .dead = true,
                            .pending_known = true};
    arena_mark(unit->arena, MARK_BLOCK, block);
    emit_trap(&unit->arena->emitter);
    return block;
}

// Returns the block for the address. It is among the unit's, and not yet emitted, if it is new.
// `source` is where to put a block for an address with no code.
static struct block *open_unit(struct unit *unit, struct client client, remote_address address,
                               remote_address source, const struct block *unwanted)
{
    struct region *region = code_region_at(client.cache->code, client.thread, address);
    *unit = (struct unit){.client = client, .region = region};
    unit->arena = arena_for(client, region ? address : source);
    if (!unit->arena)
        return NULL;
    struct block *block = region ? current_block(client, address) : NULL;
    if (block && block != unwanted)
        return block;
    if (region)
        unit_discover(unit, address);
    return unit->blocks.count ? unit->blocks.items[0] : emit_void(unit, address);
}

static void close_unit(struct unit *unit, struct link *pad)
{
    if (unit->arena)
        unit_emit(unit, pad);
    VEC_FREE(&unit->blocks);
}

struct block *translate_block(struct client client, remote_address address)
{
    struct unit unit;
    struct block *block = open_unit(&unit, client, address, address, NULL);
    close_unit(&unit, NULL);
    return block;
}

// Spares later threads the walk through every version of code that is rewritten often.
static void skip_old_versions(struct client client, const struct link *stale)
{
    struct block *oldest = stale->from->guard->oldest;
    if (oldest == stale->from || !oldest->guard->to_newer || !oldest->guard->to_newer->to)
        return;
    struct link *shortcut = link_new(client.cache, LINK_STALE, oldest, oldest->at.address);
    shortcut->exit = oldest->guard->to_newer->exit;
    shortcut->exit_arena = oldest->guard->to_newer->exit_arena;
    link_attach(client, shortcut, stale->to);
}

struct relocated translate_link(struct client client, struct link *link)
{
    if (link->to)
        return link->entry;
    // A guard must lead to a newer block, even if the code has changed back, or guards could loop.
    bool stale = link->kind == LINK_STALE;
    struct unit unit;
    struct block *to =
        open_unit(&unit, client, link->target, link->from->at.address, stale ? link->from : NULL);
    close_unit(&unit, NULL);
    if (!to)
        return (struct relocated){0};
    link_attach(client, link, to);
    if (stale && !link->from->dead)
        skip_old_versions(client, link);
    return link->entry;
}

struct relocated translate_pad(struct client client, uint32_t site, remote_address target)
{
    struct cache *cache = client.cache;
    struct relocated pad = directory_find(cache, site, target);
    if (pad.address)
        return pad;
    struct unit unit;
    struct block *to = open_unit(&unit, client, target, cache->arenas.items[0]->piece.remote, NULL);
    if (!to)
        return pad;

    struct link *link = link_new(cache, site == RETURN_SITE ? LINK_RETURN : LINK_EDGE,
                                 cache->sites.items[site], target);
    link->to = to;
    link->through_pad = true;
    pad = emit_here(&unit.arena->emitter);
    arena_mark(unit.arena, MARK_BEFORE_COUNT, link);
    emit_pad(&unit.arena->emitter, site, target);
    close_unit(&unit, link);
    if (!to->dead)
        publish_pad(cache, unit.region, site, target, pad);
    return pad;
}

// Threads may be running this code, so it stays, with a trap at the start of each block.
void translate_forget(struct cache *cache, struct region *region)
{
    struct copies *copies = copies_of(region);
    VEC_EACH (key, &copies->pads)
        directory_remove(cache, key->site, key->target);
    VEC_EACH (item, &copies->blocks) {
        struct block *block = *item;
        emit_trap_at(&arena_holding(cache, block->code.address)->emitter, block->code);
        block->dead = true;
        index_remove(&cache->blocks, NULL, block->at.address);
    }
    copies_free(region);
}

void copies_free(struct region *region)
{
    struct copies *copies = copies_of(region);
    VEC_FREE(&copies->blocks);
    VEC_FREE(&copies->pads);
    free(copies);
    region->data = NULL;
}
