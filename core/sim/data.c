// Follows the words of a batch. Nearly all hit in the first level.
#include "sim/batch.h"

enum { STRIDE = 4 }; // words

static inline const struct operand *operand_of(const struct batch *batch, size_t word)
{
    return &batch->thread->passages->operands.items[batch->labels[word] >> OPERAND_SHIFT];
}

void follow_series(struct sim_thread *thread, const struct operand *first, size_t count,
                   uint64_t word)
{
    uint64_t base = word - first[first->series - 1].access.displacement;
    for (const struct operand *operand = first; operand < first + count; operand++)
        hierarchy_access(&thread->hierarchy, base + operand->access.displacement,
                         operand->access.size, operand->counts);
}

// Returns how many words it has followed.
APART static size_t follow_any(struct batch *batch, size_t word)
{
    const struct operand *operand = operand_of(batch, word);
    if (operand->raw_count)
        follow_raw(batch->thread, operand, batch->words + word);
    else
        follow_series(batch->thread, operand, operand->series, batch->words[word]);
    return MAX(operand->raw_count, 1);
}

// Likewise, and quickly where an access lies in one line. `sets` are L1D's.
INLINED size_t follow_unhinted(struct batch *batch, struct hierarchy *hierarchy, struct sets sets,
                               struct sets pages, size_t word)
{
    uint64_t address = batch->words[word] & UNTAGGED;
    if (RARELY(address % (1U << sets.line_bits) >= (uint8_t)batch->labels[word]) ||
        RARELY(hierarchy->grain < 1U << sets.line_bits) || RARELY(batch->labels[word] & IS_SERIES))
        return follow_any(batch, word);
    struct cache_counts *counts = operand_of(batch, word)->counts;
    uint64_t page = address >> pages.line_bits;
    if (RARELY(!is_page_hinted(&hierarchy->dtlb1, page)) &&
        RARELY(hierarchy_translate(hierarchy, pages, page)))
        counts->dtlb_misses++;
    hierarchy_add_miss(hierarchy, (struct miss){address, counts, DATA_MISS},
                       search_sets(&hierarchy->l1d, sets, address));
    return 1;
}

// Returns the first word from `next` on that is no hit.
INLINED size_t follow_hits(struct data_level *l1d, const struct batch *batch, size_t next)
{
    const uint64_t *words = batch->words, *starts = l1d->starts;
    uint64_t *used = l1d->used;
    for (uint64_t clock = l1d->clock;; next += STRIDE, clock += (uint64_t)STRIDE * TICK) {
        __builtin_prefetch(words + next + WORDS_PREFETCHED);
#pragma GCC unroll 4
        for (size_t turn = 0; turn < STRIDE; turn++) {
            uint64_t address = words[next + turn];
            ptrdiff_t way = *hint_for(l1d, address);
            if (RARELY(address - starts[way] >= (uint8_t)batch->labels[next + turn])) {
                l1d->clock = clock + (uint64_t)STRIDE * TICK;
                return next + turn;
            }
            used[way] = clock + (turn + 1) * TICK;
        }
    }
}

INLINED void follow_words(struct batch *batch, size_t end, struct sets sets, struct sets pages)
{
    struct hierarchy *hierarchy = &batch->thread->hierarchy;
    batch->labels[end] = 0; // which no access hits with
    for (size_t next = 0;; next += follow_unhinted(batch, hierarchy, sets, pages, next)) {
        next = follow_hits(&hierarchy->l1d, batch, next);
        if (RARELY(batch->code_miss->word <= next))
            pass_code_misses(batch, next);
        if (next == end)
            return;
    }
}

TUNED void follow_data(struct batch *batch, size_t end)
{
    place_code_misses(batch);
    // The usual shapes get code of their own.
    const struct sets *sets = &batch->thread->hierarchy.l1d.sets;
    struct sets pages = batch->thread->hierarchy.dtlb1.sets,
                small = {pages.count, pages.ways, SMALLEST_PAGE_BITS};
    bool usual = sets->line_bits == 6 && pages.line_bits == small.line_bits;
    if (usual && sets->count == 64 && sets->ways == 12)
        follow_words(batch, end, (struct sets){64, 12, 6}, small);
    else if (usual && sets->count == 64 && sets->ways == 8)
        follow_words(batch, end, (struct sets){64, 8, 6}, small);
    else if (usual && sets->count == 256 && sets->ways == 4)
        follow_words(batch, end, (struct sets){256, 4, 6}, small);
    else
        follow_words(batch, end, *sets, pages);
}
