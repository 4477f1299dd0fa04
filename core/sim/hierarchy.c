#include "sim/hierarchy.h"

enum { SPACE_SHIFT = 44 };

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry,
                    struct lower_level *ll, uint32_t space)
{
    const struct shape *levels = geometry->levels;
    code_level_open(&hierarchy->l1i, &levels[LEVEL_L1I]);
    data_level_open(&hierarchy->l1d, &levels[LEVEL_L1D]);
    lower_level_open(&hierarchy->l2, &levels[LEVEL_L2]);
    first_tlb_open(&hierarchy->dtlb1, &levels[LEVEL_DTLB1]);
    lower_level_open(&hierarchy->dtlb2, &levels[LEVEL_DTLB2]);
    hierarchy->ll = ll;
    hierarchy->space = (uint64_t)space << SPACE_SHIFT;
    hierarchy->grain = levels[LEVEL_LL].line_size;
    if (levels[LEVEL_L2].lines)
        hierarchy->grain = MIN(hierarchy->grain, levels[LEVEL_L2].line_size);
}

void hierarchy_close(struct hierarchy *hierarchy)
{
    code_level_close(&hierarchy->l1i);
    data_level_close(&hierarchy->l1d);
    lower_level_close(&hierarchy->l2);
    first_tlb_close(&hierarchy->dtlb1);
    lower_level_close(&hierarchy->dtlb2);
}

struct deep_miss {
    uint64_t address, access;
    struct cache_counts *counts;
};

// Returns the end of those that go further.
INLINED struct deep_miss *through_l2(struct hierarchy *hierarchy, struct deep_miss *deep)
{
    const struct lower_level l2 = hierarchy->l2;
    uint64_t access = hierarchy->access;
    for (const struct miss *miss = hierarchy->waiting, *end = miss + hierarchy->waiting_count;
         miss < end; miss++) {
        struct cache_counts *counts = miss->counts;
        bool is_new = miss->kind != SAME_ACCESS;
        *(miss->kind == CODE_MISS ? &counts->l1i_misses : &counts->l1d_misses) += is_new;
        *deep = (struct deep_miss){miss->address, access += is_new, counts};
        deep += !l2.ways || lower_level_misses(&l2, miss->address >> l2.sets.line_bits);
    }
    hierarchy->access = access;
    return deep;
}

INLINED void through_ll(struct hierarchy *hierarchy, struct deep_miss *first,
                        const struct deep_miss *end)
{
    const struct lower_level ll = *hierarchy->ll;
    for (struct deep_miss *miss = first; miss < end; miss++) {
        miss->address = miss->address >> ll.sets.line_bits ^ hierarchy->space;
        __builtin_prefetch(lower_level_set(&ll, miss->address));
        __builtin_prefetch(lower_level_set(&ll, miss->address) + ll.sets.ways - 1);
    }
    uint64_t in_l2 = hierarchy->last_in_l2, in_ll = hierarchy->last_in_ll;
    for (const struct deep_miss *miss = first; miss < end; miss++) {
        bool missed = lower_level_misses(&ll, miss->address);
        miss->counts->l2_misses += (hierarchy->l2.ways != NULL) & (miss->access != in_l2);
        miss->counts->ll_misses += missed & (miss->access != in_ll);
        in_l2 = miss->access;
        in_ll = MAX(in_ll, miss->access * missed);
    }
    hierarchy->last_in_l2 = in_l2;
    hierarchy->last_in_ll = in_ll;
}

TUNED void hierarchy_settle(struct hierarchy *hierarchy)
{
    struct deep_miss deep[MOST_WAITING];
    through_ll(hierarchy, deep, through_l2(hierarchy, deep));
    hierarchy->waiting_count = 0;
}

TUNED static bool translate(struct hierarchy *hierarchy, uint64_t page)
{
    return hierarchy_translate(hierarchy, hierarchy->dtlb1.sets, page);
}

// The last of the bytes up to `last` that share a line with `first`.
static inline uint64_t last_in_line(const struct sets *sets, uint64_t first, uint64_t last)
{
    return MIN(first | ((UINT64_C(1) << sets->line_bits) - 1), last);
}

void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts)
{
    bool walked = false;
    enum miss_kind kind = DATA_MISS;
    for (uint64_t first = address & UNTAGGED, last = first + size - 1, end; first <= last;
         first = end + 1) {
        end = last_in_line(&hierarchy->l1d.sets, first, last);
        uint64_t page = first >> hierarchy->dtlb1.sets.line_bits;
        walked |= !is_page_hinted(&hierarchy->dtlb1, page) && translate(hierarchy, page);
        if (data_level_misses(&hierarchy->l1d, first)) {
            hierarchy_add_misses(hierarchy, first, end, counts, kind);
            kind = SAME_ACCESS;
        }
    }
    counts->dtlb_misses += walked;
}
