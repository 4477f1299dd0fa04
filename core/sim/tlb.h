// The first level of the TLB replaces its oldest entry, so a hit changes nothing. A line has a hint
// in L1D only while its page is here, so one look serves both. The hints of a page that leaves are
// parked, in case it comes back.
#pragma once

#include "sim/l1d.h"

enum { PAGE_SLOTS = 1 << 12, SMALLEST_PAGE_BITS = 12 };
enum { HINT_GROUPS = HINTS >> (SMALLEST_PAGE_BITS - HINT_BITS) }; // at most

// For the pages with the same low bits.
struct page_slot {
    uint64_t hint;  // the complement of one that is here, or 0
    uint64_t count; // of those that are
};

struct first_tlb {
    struct page_slot slots[PAGE_SLOTS];
    uint64_t parked_for[HINT_GROUPS]; // the last to leave, of the pages that share hints
    struct sets sets;
    uint64_t *pages;  // their complements
    uint16_t *oldest; // at the first way of each set
};

void first_tlb_open(struct first_tlb *tlb, const struct shape *shape);
void first_tlb_close(struct first_tlb *tlb);

static inline bool is_page_hinted(const struct first_tlb *tlb, uint64_t page)
{
    return tlb->slots[page % PAGE_SLOTS].hint == ~page;
}

typedef way_hint hint_vector __attribute__((vector_size(32), aligned(1), may_alias));

INLINED void swap_hints(struct first_tlb *tlb, hint_vector *hints, uint64_t leaving,
                        uint64_t coming, uint32_t page_bits)
{
    size_t count = (sizeof(way_hint) << (page_bits - HINT_BITS)) / sizeof *hints;
    size_t groups = HINTS >> (page_bits - HINT_BITS);
    hint_vector *left = hints + leaving % groups * count;
    tlb->parked_for[leaving % groups] = leaving;
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++) // those parked earlier are another page's
        left[index] = (left[index] | PARKED) & (left[index] > 0);
    way_hint kept = tlb->parked_for[coming % groups] == coming ? ~PARKED : 0;
#pragma GCC unroll 4
    for (size_t index = 0; index < count; index++)
        hints[coming % groups * count + index] &= kept;
}

// `sets` are its own, and may be known to the compiler.
INLINED bool first_tlb_misses(struct first_tlb *tlb, struct sets sets, uint64_t page,
                              struct data_level *l1d)
{
    uint64_t first = first_way_for(&sets, page), *set = tlb->pages + first;
    struct page_slot *slot = &tlb->slots[page % PAGE_SLOTS];
    for (size_t way = 0; RARELY(slot->count) && way < sets.ways; way++)
        if (set[way] == ~page) {
            slot->hint = ~page;
            return false;
        }
    size_t oldest = tlb->oldest[first];
    uint64_t leaving = ~set[oldest];
    set[oldest] = ~page;
    tlb->oldest[first] = (oldest + 1) * (oldest + 1 < sets.ways);
    tlb->slots[leaving % PAGE_SLOTS].hint = 0;
    tlb->slots[leaving % PAGE_SLOTS].count--;
    slot->hint = ~page;
    slot->count++;
    swap_hints(tlb, (hint_vector *)l1d->hints, leaving, page, sets.line_bits);
    return true;
}
