#include "sim/hierarchy.h"

#include <sys/param.h>

#define UNTAGGED ((UINT64_C(1) << 56) - 1) // a pointer's top byte may hold a tag
#define INLINED static inline __attribute__((always_inline))
enum { SPACE_SHIFT = 44 };

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry,
                    struct lower_level *ll, uint32_t space)
{
    first_level_open(&hierarchy->l1i, &geometry->levels[LEVEL_L1I]);
    first_level_open(&hierarchy->l1d, &geometry->levels[LEVEL_L1D]);
    first_tlb_open(&hierarchy->dtlb1, &geometry->levels[LEVEL_DTLB1]);
    lower_level_open(&hierarchy->l2, &geometry->levels[LEVEL_L2]);
    lower_level_open(&hierarchy->dtlb2, &geometry->levels[LEVEL_DTLB2]);
    hierarchy->ll = ll;
    hierarchy->space = (uint64_t)space << SPACE_SHIFT;
    hierarchy->line_hints =
        UINT64_MAX >> (64 - MAX(geometry->levels[LEVEL_L1D].line_size >> HINT_BITS, 1));
}

void hierarchy_close(struct hierarchy *hierarchy)
{
    free(hierarchy->l1i.ways);
    free(hierarchy->l1d.ways);
    first_tlb_close(&hierarchy->dtlb1);
    free(hierarchy->l2.lines);
    free(hierarchy->dtlb2.lines);
}

// Each of these takes the bytes from `first` to `last`, and returns the levels that missed.
typedef unsigned through(struct hierarchy *hierarchy, uint64_t first, uint64_t last);

INLINED unsigned line_by_line(struct hierarchy *hierarchy, const struct sets *sets, uint64_t first,
                              uint64_t last, through *through_line)
{
    uint64_t within = (UINT64_C(1) << sets->line_bits) - 1;
    for (unsigned missed = 0;; first = (first | within) + 1) {
        missed |= through_line(hierarchy, first, MIN(first | within, last));
        if (__builtin_expect((first | within) >= last, true))
            return missed;
    }
}

INLINED unsigned through_ll_line(struct hierarchy *hierarchy, uint64_t first, uint64_t last)
{
    (void)last;
    uint64_t line = first >> hierarchy->ll->sets.line_bits ^ hierarchy->space;
    return lower_level_misses(hierarchy->ll, line) ? MISSED_LL : 0;
}

static unsigned through_ll(struct hierarchy *hierarchy, uint64_t first, uint64_t last)
{
    return line_by_line(hierarchy, &hierarchy->ll->sets, first, last, through_ll_line);
}

INLINED unsigned through_l2_line(struct hierarchy *hierarchy, uint64_t first, uint64_t last)
{
    return lower_level_misses(&hierarchy->l2, first >> hierarchy->l2.sets.line_bits)
               ? MISSED_L2 | through_ll(hierarchy, first, last)
               : 0;
}

INLINED unsigned through_l1_line(struct hierarchy *hierarchy, struct first_level *l1,
                                 uint64_t first, uint64_t last)
{
    hierarchy->clock += TICK;
    if (is_hinted(l1, first)) {
        (*hint_for(l1, first))->used = hierarchy->clock;
        return 0;
    }
    if (!first_level_misses(l1, first, hierarchy->clock))
        return 0;
    return MISSED_L1 | (hierarchy->l2.lines ? line_by_line(hierarchy, &hierarchy->l2.sets, first,
                                                           last, through_l2_line)
                                            : through_ll(hierarchy, first, last));
}

INLINED unsigned through_code_line(struct hierarchy *hierarchy, uint64_t first, uint64_t last)
{
    return through_l1_line(hierarchy, &hierarchy->l1i, first, last);
}

INLINED unsigned through_data_line(struct hierarchy *hierarchy, uint64_t first, uint64_t last)
{
    uint64_t page = first >> hierarchy->dtlb1.sets.line_bits;
    struct tlb_entry *entry = first_tlb_find(&hierarchy->dtlb1, page);
    bool walks = !entry && (!hierarchy->dtlb2.lines || lower_level_misses(&hierarchy->dtlb2, page));
    if (!entry)
        entry = first_tlb_add(&hierarchy->dtlb1, page, &hierarchy->l1d);
    uint64_t start = first & -(UINT64_C(1) << hierarchy->l1d.sets.line_bits);
    entry->hinted |= hierarchy->line_hints << (start >> HINT_BITS) % 64;
    return (walks ? MISSED_TLB : 0) | through_l1_line(hierarchy, &hierarchy->l1d, first, last);
}

void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts)
{
    address &= UNTAGGED;
    unsigned missed = line_by_line(hierarchy, &hierarchy->l1d.sets, address, address + size - 1,
                                   through_data_line);
    counts->l1d_misses += missed & MISSED_L1;
    if (missed & ~MISSED_L1)
        count_lower_misses(counts, missed);
}

unsigned hierarchy_fetch(struct hierarchy *hierarchy, uint64_t address, uint32_t size)
{
    return line_by_line(hierarchy, &hierarchy->l1i.sets, address, address + size - 1,
                        through_code_line);
}
