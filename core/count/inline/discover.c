// Chooses the blocks of a unit, and their order.
#include "count/inline/unit.h"

enum { REACH_WITHOUT_BOUNDS = 1 << 12 };
// Most of a large function never runs. The rest of UNIT_BLOCKS keeps exclusive sequences whole.
// A return is predicted only if the call's unit goes on after it.
enum { USUAL_BLOCKS = 40, BLOCKS_FOR_RETURNS = 56 };

struct search {
    struct unit *unit;
    remote_address start, end;
};

struct block *current_block(struct client client, remote_address address)
{
    struct block *block = index_find(&client.cache->blocks, NULL, address);
    if (!block || !block->guard || !block->code.address)
        return block;
    struct region *region = code_known_region(client.cache->code, address);
    return code_span_at(client.cache->code, client.thread, region, address) == block->span ? block
                                                                                           : NULL;
}

static void add_block(struct search *search, remote_address address)
{
    struct unit *unit = search->unit;
    struct cache *cache = unit->client.cache;
    struct span *span = code_span_at(cache->code, unit->client.thread, unit->region, address);
    if (!span)
        return;
    struct block *block = POOL_NEW(&cache->pool, struct block);
    *block = (struct block){.at.address = address, .span = span};
    const struct block *older = index_put(&cache->blocks, NULL, &block->at);
    if (unit->region->changeable) {

        block->guard = POOL_NEW(&cache->pool, struct guard);
        block->guard->oldest = older ? older->guard->oldest : block;
    }

    VEC_PUSH(&unit->blocks, block);
    VEC_PUSH(&copies_of(unit->region)->blocks, block);
    unit->bytes += span->size < BLOCK_BYTES ? span->size : BLOCK_BYTES;
}

static void follow(struct search *search, remote_address address)
{
    if (address >= search->start && address < search->end && search->unit->bytes < UNIT_BYTES &&
        search->unit->blocks.count < UNIT_BLOCKS && !current_block(search->unit->client, address))
        add_block(search, address);
}

static void follow_successors(struct search *search, const struct block *block)
{
    const struct span *span = block->span;
    enum ending ending = span->ending;
    if (span->exotic || span->size > BLOCK_BYTES ||
        (search->unit->blocks.count >= (span_calls(span) ? BLOCKS_FOR_RETURNS : USUAL_BLOCKS) &&
         !span->exclusive))
        return;
    if (ending == ENDS_BRANCH || ending == ENDS_JUMP)
        follow(search, block->at.address + span->target);
    if (ending != ENDS_JUMP && ending != ENDS_INDIRECT_JUMP && ending != ENDS_RETURN)
        follow(search, block->at.address + span->size);
}

static void limit_to_function(struct search *search, remote_address entry)
{
    const struct region *region = search->unit->region;
    struct place place = region_place(region, entry);
    struct function_bounds bounds;
    uint64_t before = REACH_WITHOUT_BOUNDS, after = REACH_WITHOUT_BOUNDS;
    if (module_function_at(place, &bounds)) {
        before = place.address - bounds.start;
        after = bounds.end - place.address;
    }
    search->start = entry - region->start > before ? entry - before : region->start;
    search->end = region->end - entry > after ? entry + after : region->end;
}

// The program's own order, but starting from the entry.
static int compare_blocks(const void *one, const void *other, void *entry)
{
    uint64_t first = (*(struct block *const *)one)->at.address - *(remote_address *)entry;
    uint64_t second = (*(struct block *const *)other)->at.address - *(remote_address *)entry;
    return (first > second) - (first < second);
}

void unit_discover(struct unit *unit, remote_address entry)
{
    struct search search = {.unit = unit};
    limit_to_function(&search, entry);
    add_block(&search, entry);
    for (size_t index = 0; index < unit->blocks.count; index++)
        follow_successors(&search, unit->blocks.items[index]);
    if (unit->blocks.count > 1)
        qsort_r(unit->blocks.items, unit->blocks.count, sizeof(struct block *), compare_blocks,
                &entry);
}
