#include "count/totals.h"

enum { CHAIN_LIMIT = 1 << 20 };

// Code without known bounds is taken as one stretch, whose functions start where calls land.
static uint64_t entry_of(struct place place, bool *bounded)
{
    struct function_bounds bounds;
    *bounded = module_function_at(place, &bounds);
    return *bounded ? bounds.entry : place.address;
}

bool totals_must_hear(const struct span *from, struct place to)
{
    switch (from->ending) {
    case ENDS_CALL:
    case ENDS_INDIRECT_CALL:
    case ENDS_RETURN:
        return true;
    case ENDS_BRANCH:
    case ENDS_JUMP:
    case ENDS_INDIRECT_JUMP: {
        struct place source = span_last_place(from);
        bool source_bounded, target_bounded;
        uint64_t source_entry = entry_of(source, &source_bounded);
        uint64_t target_entry = entry_of(to, &target_bounded);
        return source.module != to.module ||
               ((source_bounded || target_bounded) && source_entry != target_entry);
    }
    default:
        return false;
    }
}

uint32_t totals_register(struct totals *totals, const struct span *from, struct place to,
                         int32_t executed_bias, int32_t sp_bias)
{
    VEC_PUSH(&totals->types,
             (struct transfer_type){.executed_bias = executed_bias, .sp_bias = sp_bias});
    VEC_PUSH(&totals->sources, (struct transfer_source){from, to});
    return totals->types.count - 1;
}

uint32_t totals_number(struct totals *totals, const struct span *from, struct place to)
{
    const void *key = from->ending == ENDS_RETURN ? NULL : tally_edge(totals->tally, from, to);
    union map_value *known = map_slot(&totals->numbers, (uintptr_t)from, (uintptr_t)key);
    if (!known->number)
        known->number = totals_register(totals, from, to, 0, 0) + 1;
    return known->number - 1;
}

static struct function *function_at(struct totals *totals, struct module *module, uint64_t entry)
{
    union map_value *known = map_slot(&totals->functions, (uintptr_t)module, entry);
    if (!known->pointer) {
        struct function *function = known->pointer = POOL_NEW(&totals->pool, struct function);
        function->open = &function->none;
    }
    return known->pointer;
}

struct function *totals_nowhere(struct totals *totals)
{
    return function_at(totals, NULL, 1);
}

static struct call *call_of(struct totals *totals, struct transfer_source source)
{
    struct edge *edge = tally_edge(totals->tally, source.from, source.to);
    union map_value *known = map_slot(&totals->calls, (uintptr_t)edge, 0);
    if (!known->pointer) {
        bool bounded;
        uint64_t entry = entry_of(source.to, &bounded);
        struct call *call = known->pointer = POOL_NEW(&totals->pool, struct call);
        *call = (struct call){.edge = edge,
                              .callee = function_at(totals, source.to.module, entry),
                              .to_entry = bounded && entry == source.to.address};
        call->recent = &call->callee->none;
    }
    return known->pointer;
}

void totals_work_out_type(struct totals *totals, uint32_t number)
{
    struct transfer_type *type = &totals->types.items[number];
    struct transfer_source source = totals->sources.items[number];
    bool bounded;
    uint64_t entry = entry_of(span_last_place(source.from), &bounded);
    if (bounded)
        type->function = function_at(totals, source.from->place.module, entry);

    enum ending ending = source.from->ending;
    type->kind = ending == ENDS_RETURN     ? TRANSFER_RETURN
                 : span_calls(source.from) ? TRANSFER_CALL
                                           : TRANSFER_JUMP;
    if (ending != ENDS_RETURN)
        type->call = call_of(totals, source);
}

struct total *totals_row(struct totals *totals, struct total *outer, struct call *call)
{
    struct total *row = map_get(&totals->rows_by_outer, (uintptr_t)outer, (uintptr_t)call).pointer;
    if (row)
        return row;
    if (outer && outer->call && totals->rows.count >= CHAIN_LIMIT)
        return totals_row(totals, NULL, call);
    row = POOL_NEW(&totals->pool, struct total);
    *row = (struct total){.outer = outer, .call = call};
    VEC_PUSH(&totals->rows, row);
    return map_slot(&totals->rows_by_outer, (uintptr_t)outer, (uintptr_t)call)->pointer = row;
}

void totals_save(struct totals *totals, struct profile *profile)
{
    for (size_t index = totals->rows.count; index-- > 0;) { // each comes after its outer one
        struct total *total = totals->rows.items[index];
        if (total->outer)
            total->outer->own += total->own;
    }
    VEC_EACH (item, &totals->rows) {
        struct total *total = *item;
        if (!total->call->edge->row) // the thread was killed half way through the call
            continue;
        const struct total *outer = total->outer;
        total->row = PROFILE_ADD(
            profile, totals, .edge = total->call->edge->row, .outer = outer ? outer->row : 0,
            .outer_unknown = !outer || (outer->call && !outer->row), .beneath = total->beneath,
            .elsewhere = total->beneath - total->own);
    }
}

void totals_free(struct totals *totals)
{
    pool_free(&totals->pool);
    map_free(&totals->functions);
    map_free(&totals->calls);
    map_free(&totals->numbers);
    map_free(&totals->rows_by_outer);
    VEC_FREE(&totals->rows);
    VEC_FREE(&totals->types);
    VEC_FREE(&totals->sources);
}
