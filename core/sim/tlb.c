#include "sim/tlb.h"

void first_tlb_open(struct first_tlb *tlb, const struct shape *shape)
{
    tlb->sets = sets_of(shape);
    tlb->pages = allocate(shape->lines * sizeof *tlb->pages);
    tlb->oldest = allocate(shape->lines * sizeof *tlb->oldest);
    tlb->slots[PAGE_SLOTS - 1].count = shape->lines; // an empty entry stands for the last page
}

void first_tlb_close(struct first_tlb *tlb)
{
    free(tlb->pages);
    free(tlb->oldest);
}
