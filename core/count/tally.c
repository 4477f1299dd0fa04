#include "count/tally.h"

static const char *const ending_names[] = {
    [ENDS_NONE] = "none",     [ENDS_BRANCH] = "branch",
    [ENDS_JUMP] = "jump",     [ENDS_INDIRECT_JUMP] = "indirect jump",
    [ENDS_CALL] = "call",     [ENDS_INDIRECT_CALL] = "indirect call",
    [ENDS_RETURN] = "return", [ENDS_SYSCALL] = "system call",
};

enum { ROW_PENDING = UINT32_MAX }; // in `counted_spans`, and not yet saved

struct edge *tally_edge(struct tally *tally, const struct span *from, struct place to)
{
    struct place source = span_last_place(from);
    union map_value *first = map_slot(&tally->edges_by_addresses, source.address, to.address);
    for (struct edge *edge = first->pointer; edge; edge = edge->next)
        if (edge->from.module == source.module && edge->to.module == to.module)
            return edge;
    struct edge *edge = POOL_NEW(&tally->pool, struct edge);
    *edge = (struct edge){.from = source, .to = to, .next = first->pointer};
    VEC_PUSH(&tally->edges, edge);
    return first->pointer = edge;
}

int64_t thread_tally_executed(const struct thread_tally *thread)
{
    int64_t executed = 0;
    MAP_EACH (entry, &thread->arrivals)
        executed += (int64_t)entry->value.number * ((struct span *)entry->key)->instructions;
    return executed;
}

void tally_add_thread(struct tally *tally, struct thread_tally *thread, row_id row)
{
    bool fits = tally->thread_spans.count < THREAD_SPAN_LIMIT;
    MAP_EACH (entry, &thread->arrivals) {
        struct span *span = (struct span *)entry->key;
        int64_t count = (int64_t)entry->value.number;
        span->count += count;
        if (!span->row) {
            span->row = ROW_PENDING;
            VEC_PUSH(&tally->counted_spans, (struct counted_span){module_row(span->place.module),
                                                                  span->place.address, span});
        }
        if (fits)
            VEC_PUSH(&tally->thread_spans, (struct thread_span){row, span, count});
    }
    tally->threads++;
    map_free(&thread->arrivals);
}

static int compare_spans(const void *one, const void *other)
{
    const struct counted_span *first = one, *second = other;
    if (first->module != second->module)
        return first->module < second->module ? -1 : 1;
    return (first->address > second->address) - (first->address < second->address);
}

static void save_spans(struct tally *tally, struct profile *profile)
{
    text_id endings[COUNT_OF(ending_names)];
    for (size_t index = 0; index < COUNT_OF(endings); index++)
        endings[index] = profile_add_text(profile, ending_names[index]);
    if (tally->counted_spans.count)
        qsort(tally->counted_spans.items, tally->counted_spans.count, sizeof(struct counted_span),
              compare_spans);
    VEC_EACH (item, &tally->counted_spans) {
        struct span *span = item->span;
        span->row = PROFILE_ADD(
            profile, spans, .module = item->module, .address = item->address, .count = span->count,
            .returns = span->returns, .bytes = profile_add_bytes(profile, span->bytes, span->size),
            .lengths = profile_add_bytes(profile, span->lengths, span->instructions),
            .ending = endings[span->ending]);
    }
}

void tally_save(struct tally *tally, struct profile *profile)
{
    save_spans(tally, profile);
    if (tally->threads > 1)
        VEC_EACH (part, &tally->thread_spans)
            VEC_PUSH(&profile->thread_spans,
                     (struct thread_span_row){part->thread, part->span->row, part->count});
    VEC_EACH (item, &tally->edges) {
        struct edge *edge = *item;
        if (edge->count)
            edge->row =
                PROFILE_ADD(profile, edges, .module = module_row(edge->from.module),
                            .address = edge->from.address, .to_module = module_row(edge->to.module),
                            .to_address = edge->to.address, .count = edge->count);
    }
}

void tally_free(struct tally *tally)
{
    spans_free(&tally->spans);
    pool_free(&tally->pool);
    map_free(&tally->edges_by_addresses);
    VEC_FREE(&tally->edges);
    VEC_FREE(&tally->counted_spans);
    VEC_FREE(&tally->thread_spans);
}
