// Blocks that lie together are kept together, in a leaf, so the allocator's care for the caches
// serves the tracer too.
#include "heap/blocks.h"

#include <sys/param.h>

enum { GRAIN = 16, LEAF_SLOTS = 32, SLOT_BITS = (LEAF_SLOTS - 1) * GRAIN };

struct slot {
    uint32_t account, size; // UINT32_MAX for one of `huge_sizes`
};

static struct slot *slot_in(struct slot *leaf, uint64_t address)
{
    return &leaf[address / GRAIN % LEAF_SLOTS];
}

void blocks_put(struct blocks *blocks, uint64_t address, struct block block)
{
    union map_value *leaf = map_slot(&blocks->leaves, address & ~(uint64_t)SLOT_BITS, 0);
    if (!leaf->pointer)
        leaf->pointer = pool_allocate(&blocks->storage, LEAF_SLOTS * sizeof(struct slot));
    *slot_in(leaf->pointer, address) = (struct slot){block.account, MIN(block.size, UINT32_MAX)};
    if (block.size >= UINT32_MAX)
        map_slot(&blocks->huge_sizes, address, 0)->number = block.size;
}

static struct block take(const struct blocks *blocks, struct slot *leaf, uint64_t address)
{
    struct slot slot = *slot_in(leaf, address);
    slot_in(leaf, address)->account = 0;
    return (struct block){slot.account, slot.size < UINT32_MAX
                                            ? slot.size
                                            : map_get(&blocks->huge_sizes, address, 0).number};
}

struct block blocks_take(struct blocks *blocks, uint64_t address)
{
    struct slot *leaf = map_get(&blocks->leaves, address & ~(uint64_t)SLOT_BITS, 0).pointer;
    return leaf ? take(blocks, leaf, address) : (struct block){0};
}

void blocks_free(struct blocks *blocks, struct ledger *ledger, enum fate fate)
{
    MAP_EACH (leaf, &blocks->leaves)
        for (uint64_t offset = 0; offset <= SLOT_BITS; offset += GRAIN)
            ledger_remove(ledger, take(blocks, leaf->value.pointer, leaf->key + offset), fate);
    map_free(&blocks->leaves);
    map_free(&blocks->huge_sizes);
    pool_free(&blocks->storage);
}
