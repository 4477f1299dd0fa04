#include "sim/hierarchy.h"

#include <sys/param.h>

#define UNTAGGED ((UINT64_C(1) << 56) - 1) // a pointer's top byte may hold a tag
enum { SPACE_SHIFT = 44, WAY_BITS = 12 };

void lru_open(struct lru *lru, const struct shape *shape)
{
    *lru = (struct lru){0};
    if (shape->lines)
        *lru = (struct lru){.ways = allocate(shape->lines * sizeof(struct way)),
                            .sets = shape->lines / shape->ways,
                            .associativity = shape->ways,
                            .line_bits = __builtin_ctz(shape->line_size)};
}

void lru_close(struct lru *lru)
{
    free(lru->ways);
}

static void open_first_level(struct first_level *level, const struct shape *shape)
{
    static struct way nowhere = {.line = UINT64_MAX};
    for (size_t index = 0; index < HINTS; index++)
        level->hints[index] = &nowhere;
    lru_open(&level->lru, shape);
}

void hierarchy_open(struct hierarchy *hierarchy, const struct geometry *geometry, struct lru *ll,
                    uint32_t space)
{
    open_first_level(&hierarchy->l1i, &geometry->levels[LEVEL_L1I]);
    open_first_level(&hierarchy->l1d, &geometry->levels[LEVEL_L1D]);
    open_first_level(&hierarchy->dtlb1, &geometry->levels[LEVEL_DTLB1]);
    lru_open(&hierarchy->l2, &geometry->levels[LEVEL_L2]);
    lru_open(&hierarchy->dtlb2, &geometry->levels[LEVEL_DTLB2]);
    hierarchy->ll = ll;
    hierarchy->space = (uint64_t)space << SPACE_SHIFT;
}

void hierarchy_close(struct hierarchy *hierarchy)
{
    lru_close(&hierarchy->l1i.lru);
    lru_close(&hierarchy->l1d.lru);
    lru_close(&hierarchy->dtlb1.lru);
    lru_close(&hierarchy->l2);
    lru_close(&hierarchy->dtlb2);
}

// The way that has the line, or else the one to replace. It has no branch to mispredict.
static inline struct way *way_for(const struct lru *lru, uint64_t line)
{
    uint64_t sets = lru->sets, number = sets & (sets - 1) ? line % sets : line & (sets - 1);
    struct way *set = lru->ways + number * lru->associativity;
    uint64_t best = UINT64_MAX;
    for (uint64_t index = 0; index < lru->associativity; index++) {
        uint64_t age = (set[index].used + 1) << WAY_BITS & -(uint64_t)(set[index].line != line);
        best = MIN(best, age | index);
    }
    return &set[best % (1 << WAY_BITS)];
}

static inline bool use_misses(struct way *way, uint64_t line, uint64_t now)
{
    bool misses = way->line != line;
    *way = (struct way){line, now};
    return misses;
}

static inline bool first_level_misses(struct hierarchy *hierarchy, struct first_level *level,
                                      uint64_t line)
{
    if (first_level_hits(level, line, ++hierarchy->clock))
        return false;
    struct way *way = level->hints[line % HINTS] = way_for(&level->lru, line);
    return use_misses(way, line, hierarchy->clock);
}

static inline bool lru_misses(struct lru *lru, uint64_t line)
{
    return use_misses(way_for(lru, line), line, ++lru->clock);
}

struct bytes {
    uint64_t first, last;
};

static inline struct bytes within_line(struct bytes bytes, const struct lru *lru, uint64_t line)
{
    return (struct bytes){MAX(bytes.first, line << lru->line_bits),
                          MIN(bytes.last, ((line + 1) << lru->line_bits) - 1)};
}

#define EACH_LINE(line, lru, bytes)                                                                \
    for (uint64_t line = (bytes).first >> (lru)->line_bits;                                        \
         (line) <= (bytes).last >> (lru)->line_bits; (line)++)

// These return the levels that missed, a bit each.
enum { MISSED_L1 = 1, MISSED_L2 = 2, MISSED_LL = 4 };

static unsigned through_last_level(struct hierarchy *hierarchy, struct bytes bytes)
{
    unsigned missed = 0;
    EACH_LINE (line, hierarchy->ll, bytes)
        missed |= lru_misses(hierarchy->ll, line ^ hierarchy->space) ? MISSED_LL : 0;
    return missed;
}

static inline unsigned through_second_level(struct hierarchy *hierarchy, struct bytes bytes)
{
    struct lru *l2 = &hierarchy->l2;
    if (!l2->ways)
        return through_last_level(hierarchy, bytes);
    unsigned missed = 0;
    EACH_LINE (line, l2, bytes)
        if (lru_misses(l2, line))
            missed |= MISSED_L2 | through_last_level(hierarchy, within_line(bytes, l2, line));
    return missed;
}

static inline bool misses_from(struct hierarchy *hierarchy, struct first_level *l1,
                               struct bytes bytes, struct cache_counts *counts)
{
    unsigned missed = 0;
    EACH_LINE (line, &l1->lru, bytes)
        if (first_level_misses(hierarchy, l1, line))
            missed |=
                MISSED_L1 | through_second_level(hierarchy, within_line(bytes, &l1->lru, line));
    if (missed & MISSED_L2)
        counts->l2_misses++;
    if (missed & MISSED_LL)
        counts->ll_misses++;
    return missed;
}

void hierarchy_access(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                      struct cache_counts *counts)
{
    struct bytes bytes = {address & UNTAGGED, (address & UNTAGGED) + size - 1};
    bool walks = false;
    EACH_LINE (page, &hierarchy->dtlb1.lru, bytes)
        if (first_level_misses(hierarchy, &hierarchy->dtlb1, page))
            walks |= !hierarchy->dtlb2.ways || lru_misses(&hierarchy->dtlb2, page);
    counts->dtlb_misses += walks;
    counts->l1d_misses += misses_from(hierarchy, &hierarchy->l1d, bytes, counts);
}

bool hierarchy_fetch(struct hierarchy *hierarchy, uint64_t address, uint32_t size,
                     struct cache_counts *counts)
{
    bool misses = misses_from(hierarchy, &hierarchy->l1i,
                              (struct bytes){address, address + size - 1}, counts);
    counts->l1i_misses += misses;
    return misses;
}
