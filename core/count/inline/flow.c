// Works out a thread's counts from its counters. It touches only the blocks that the thread ran.
#include "count/inline/cache.h"

struct solver {
    struct lane *lane;
    VEC(struct block *) blocks;
};

static struct block *derived_target(const struct block *block)
{
    return block->derived ? block->derived->to : NULL;
}

static void add_flow(struct solver *solver, struct block *block, int64_t amount)
{
    if (!block || !derived_target(block))
        return;
    block->flow += amount;
    for (; derived_target(block) && !block->visited; block = derived_target(block)) {
        block->visited = true;
        VEC_PUSH(&solver->blocks, block);
        if (derived_target(derived_target(block)))
            derived_target(block)->unsolved_inputs++;
    }
}

static void record(struct solver *solver, const struct link *link, int64_t count)
{
    struct counted_thread *thread = solver->lane->thread;
    struct span *to = link->to ? link->to->span : NULL;
    if (!count || !link->to || link->kind == LINK_WITHIN)
        return;
    if (link->kind == LINK_STALE)
        tally_arrivals(&thread->tally, link->from->span, -count);
    if (!to)
        return;
    tally_arrivals(&thread->tally, to, count);
    if (link->kind == LINK_RETURN)
        to->returns += count;
    if (link->kind == LINK_EDGE)
        tally_edge(&thread->counter->tally, link->from->span, to->place)->count += count;
}

static void read_counters(struct solver *solver)
{
    const struct cache *cache = solver->lane->cache;
    uint64_t *counters = solver->lane->memory->counters;
    for (size_t index = 1; index < cache->counted.count; index++) {
        int64_t count = (int64_t)counters[index];
        if (!count)
            continue;
        counters[index] = 0;
        const struct link *link = cache->counted.items[index];
        record(solver, link, count);
        add_flow(solver, link->to, count);
        add_flow(solver, link->from, -count);
    }
}

// A block's flow is known once that of each block whose derived link leads to it is.
static void solve_from(struct solver *solver, struct block *block)
{
    while (block->visited && !block->unsolved_inputs) {
        struct block *next = derived_target(block);
        record(solver, block->derived, block->flow);
        if (derived_target(next)) {
            next->flow += block->flow;
            next->unsolved_inputs--;
        }
        block->visited = false;
        block->flow = 0;
        block = next;
    }
}

void flow_collect(struct lane *lane)
{
    struct solver solver = {.lane = lane};
    read_counters(&solver);
    MAP_EACH (entry, &lane->moves)
        add_flow(&solver, (struct block *)entry->key, (int64_t)entry->value.number);
    map_free(&lane->moves);
    VEC_EACH (block, &solver.blocks)
        solve_from(&solver, *block);
    VEC_FREE(&solver.blocks);
}
