#include "sim/hierarchy.h"

enum { SPACE_SHIFT = 44 };
enum { MISSED_L2 = 1, MISSED_LL = 2 };

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry,
                    struct lower_level *ll, uint32_t space)
{
    const struct shape *levels = geometry->levels;
    struct shape pages = levels[LEVEL_DTLB2];
    pages.line_size = 1 << HINT_BITS; // so that each page has one hint
    code_level_open(&hierarchy->l1i, &levels[LEVEL_L1I]);
    data_level_open(&hierarchy->l1d, &levels[LEVEL_L1D]);
    data_level_open(&hierarchy->l2, &levels[LEVEL_L2]);
    first_tlb_open(&hierarchy->dtlb1, &levels[LEVEL_DTLB1]);
    data_level_open(&hierarchy->dtlb2, &pages);
    hierarchy->ll = ll;
    hierarchy->space = (uint64_t)space << SPACE_SHIFT;
    uint32_t line_size = levels[LEVEL_L1D].line_size;
    hierarchy->lines_grow = levels[LEVEL_LL].line_size >= line_size &&
                            (!levels[LEVEL_L2].lines || levels[LEVEL_L2].line_size >= line_size);
}

void hierarchy_close(struct hierarchy *hierarchy)
{
    code_level_close(&hierarchy->l1i);
    data_level_close(&hierarchy->l1d);
    data_level_close(&hierarchy->l2);
    first_tlb_close(&hierarchy->dtlb1);
    data_level_close(&hierarchy->dtlb2);
}

// The last of the bytes up to `last` that share a line with `first`.
static inline uint64_t last_in_line(const struct sets *sets, uint64_t first, uint64_t last)
{
    return MIN(first | ((UINT64_C(1) << sets->line_bits) - 1), last);
}

static inline uint64_t ll_line(const struct hierarchy *hierarchy, uint64_t address)
{
    return address >> hierarchy->ll->sets.line_bits ^ hierarchy->space;
}

// These return the levels that missed.
static unsigned through_ll(struct hierarchy *hierarchy, uint64_t first, uint64_t last)
{
    unsigned missed = 0;
    for (; first <= last; first = last_in_line(&hierarchy->ll->sets, first, last) + 1)
        missed |= lower_level_misses(hierarchy->ll, ll_line(hierarchy, first)) ? MISSED_LL : 0;
    return missed;
}

static inline unsigned through_l2(struct hierarchy *hierarchy, uint64_t first, uint64_t last)
{
    unsigned missed = 0;
    do {
        uint64_t end = last_in_line(&hierarchy->l2.sets, first, last);
        if (RARELY(data_level_misses(&hierarchy->l2, first)))
            missed |= MISSED_L2 | through_ll(hierarchy, first, end);
        first = end + 1;
    } while (RARELY(first <= last));
    return missed;
}

// Has the real caches fetch the sets that the misses will need. Were it not inline, gcc would drop
// it as having no effect.
INLINED void look_ahead(struct hierarchy *hierarchy)
{
    struct data_level *l2 = &hierarchy->l2;
    uint64_t beyond[COUNT_OF(hierarchy->waiting)];
    size_t count = 0;
    for (const struct miss *miss = hierarchy->waiting, *end = miss + hierarchy->waiting_count;
         miss < end; miss++) {
        __builtin_prefetch(&miss->counts->l1d_misses);
        beyond[count] = miss->first;
        count += !is_hinted(l2, miss->first);
    }
    for (const uint64_t *address = beyond; address < beyond + count; address++) {
        const uint64_t *lines = hierarchy->ll->lines +
                                first_way_for(&hierarchy->ll->sets, ll_line(hierarchy, *address));
        size_t first = 1 + first_way_for(&l2->sets, *address >> l2->sets.line_bits);
#pragma GCC unroll 3
        for (size_t way = 0; way <= 16; way += 8) {
            __builtin_prefetch(lines + MIN(way, 8));
            __builtin_prefetch(l2->starts + first + way);
            __builtin_prefetch(l2->used + first + way);
        }
    }
}

APART static void follow_miss(struct hierarchy *hierarchy, const struct miss *miss)
{
    uint64_t last = miss->first + miss->further;
    unsigned missed = hierarchy->l2.starts ? through_l2(hierarchy, miss->first, last)
                                           : through_ll(hierarchy, miss->first, last);
    unsigned before = miss->kind == SAME_ACCESS ? hierarchy->missed : 0;
    miss->counts->l1d_misses += miss->kind == DATA_MISS;
    miss->counts->l1i_misses += miss->kind == CODE_MISS;
    miss->counts->l2_misses += (missed & ~before & MISSED_L2) != 0;
    miss->counts->ll_misses += (missed & ~before & MISSED_LL) != 0;
    hierarchy->missed = before | missed;
}

TUNED void hierarchy_settle(struct hierarchy *hierarchy)
{
    struct data_level *l2 = &hierarchy->l2;
    if (l2->starts)
        look_ahead(hierarchy);
    uint64_t line_size = l2->starts ? UINT64_C(1) << l2->sets.line_bits : 0;
    const uint64_t none = 0, *starts = l2->starts ? l2->starts : &none;
    for (const struct miss *miss = hierarchy->waiting, *end = miss + hierarchy->waiting_count;
         miss < end; miss++) {
        size_t way = *hint_for(l2, miss->first);
        uint64_t offset = miss->first - starts[way];
        if (RARELY((offset | (offset + miss->further)) >= line_size) ||
            RARELY(miss->kind == SAME_ACCESS)) {
            follow_miss(hierarchy, miss);
            continue;
        }
        use_way(l2, way);
        ++*(miss->kind == CODE_MISS ? &miss->counts->l1i_misses : &miss->counts->l1d_misses);
        hierarchy->missed = 0;
    }
    hierarchy->waiting_count = 0;
}

bool hierarchy_translate(struct hierarchy *hierarchy, uint64_t address)
{
    uint64_t page = address >> hierarchy->dtlb1.sets.line_bits;
    return first_tlb_misses(&hierarchy->dtlb1, page, &hierarchy->l1d) &&
           (!hierarchy->dtlb2.starts || data_level_misses(&hierarchy->dtlb2, page << HINT_BITS));
}

void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts)
{
    bool walked = false, missed = false;
    for (uint64_t first = address & UNTAGGED, last = first + size - 1, end; first <= last;
         first = end + 1) {
        end = last_in_line(&hierarchy->l1d.sets, first, last);
        walked |= !is_page_hinted(hierarchy, first) && hierarchy_translate(hierarchy, first);
        if (data_level_misses(&hierarchy->l1d, first)) {
            hierarchy_add_miss(hierarchy, first, end - first, counts,
                               missed ? SAME_ACCESS : DATA_MISS);
            missed = true;
        }
    }
    counts->dtlb_misses += walked;
}

void hierarchy_fetch(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                     const uint32_t *lines, struct cache_counts *counts)
{
    bool missed = false;
    for (uint64_t first = address, last = first + size - 1, end; first <= last; first = end + 1) {
        end = last_in_line(&hierarchy->l1i.sets, first, last);
        if (code_level_misses(&hierarchy->l1i, first, *lines++)) {
            hierarchy_add_miss(hierarchy, first, end - first, counts,
                               missed ? SAME_ACCESS : CODE_MISS);
            missed = true;
        }
    }
}
