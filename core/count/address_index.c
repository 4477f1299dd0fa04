#include "count/address_index.h"

enum { PAGE_BYTES = 2048, CHAIN_BYTES = 16 };

struct index_page {
    const void *owner;
    uint64_t number;
    struct indexed *chains[PAGE_BYTES / CHAIN_BYTES];
};

static struct index_page *page_of(struct address_index *index, const void *owner, uint64_t number)
{
    if (index->recent && index->recent->number == number && index->recent->owner == owner)
        return index->recent;
    union map_value *slot = map_slot(&index->pages, (uintptr_t)owner, number);
    if (!slot->pointer) {
        struct index_page *page = slot->pointer = POOL_NEW(&index->pool, struct index_page);
        page->owner = owner;
        page->number = number;
    }
    return index->recent = slot->pointer;
}

// The pointer that leads to the item, or the null one that ends its chain.
static struct indexed **locate(struct address_index *index, const void *owner, uint64_t address)
{
    struct index_page *page = page_of(index, owner, address / PAGE_BYTES);
    struct indexed **link = &page->chains[address % PAGE_BYTES / CHAIN_BYTES];
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    return link;
}

void *index_find(struct address_index *index, const void *owner, uint64_t address)
{
    return *locate(index, owner, address);
}

void *index_put(struct address_index *index, const void *owner, struct indexed *item)
{
    struct indexed **link = locate(index, owner, item->address), *replaced = *link;
    item->next = replaced ? replaced->next : NULL;
    *link = item;
    return replaced;
}

void index_remove(struct address_index *index, const void *owner, uint64_t address)
{
    struct indexed **link = locate(index, owner, address);
    if (*link)
        *link = (*link)->next;
}

void index_free(struct address_index *index)
{
    map_free(&index->pages);
    pool_free(&index->pool);
    index->recent = NULL;
}
