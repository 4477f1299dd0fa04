// An address space's blocks, by address.
#pragma once

#include "heap/ledger.h"

// Empty when zeroed.
struct blocks {
    struct map leaves;
    struct pool storage;
    struct map huge_sizes;
};

void blocks_put(struct blocks *blocks, uint64_t address, struct block block);
struct block blocks_take(struct blocks *blocks, uint64_t address);
// The blocks that remain meet this fate.
void blocks_free(struct blocks *blocks, struct ledger *ledger, enum fate fate);
