// Puts the threads' records in order: by their sequence within an address space, and by their
// times between spaces. A record may be missing because its thread is still writing it. Nothing
// else can depend on that one yet, so it goes first the next time.
#include <string.h>
#include <sys/param.h>

#include "heap/collector.h"

static uint32_t account_of(struct heap *heap, struct heap_thread *thread,
                           const struct record *record)
{
    union map_value *known = map_slot(&thread->accounts, record->stack, 0);
    if (record->brings_stack && !known->number) {
        row_id frame = stacks_read(heap, thread);
        union map_value *account = map_slot(&heap->accounts, thread->row, frame);
        if (!account->number)
            account->number = ledger_open_account(&heap->ledger, thread->row, frame);
        *known = *account;
    }
    if (record->brings_stack)
        stacks_skip(thread);
    return known->number;
}

static void enter(struct heap *heap, struct heap_thread *thread, const struct record *record)
{
    struct ledger *ledger = &heap->ledger;
    struct blocks *blocks = &thread->space->blocks;
    ledger_advance(ledger, record->time);
    if (record->kind == RECORD_PUT_BACK) {
        blocks_put(blocks, record->address, thread->lifted);
        thread->lifted = (struct block){0};
        return;
    }
    struct block block = blocks_take(blocks, record->address);
    enum fate fate = record->address == thread->last_block ? FREED_AT_ONCE : FREED;
    if (record->kind == RECORD_FREE)
        return ledger_remove(ledger, block, fate);
    if (record->kind == RECORD_LIFT) {
        thread->lifted = block;
        thread->lifted_fate = fate;
        return;
    }
    ledger_remove(ledger, block, FREED); // by some function that has no probe
    ledger_remove(ledger, thread->lifted, thread->lifted_fate);
    thread->lifted = (struct block){0};
    thread->last_block = record->address;
    block = (struct block){record->stack == OUTSIDE ? 0 : account_of(heap, thread, record),
                           record->size};
    if (block.account) {
        ledger_add(ledger, block);
        blocks_put(blocks, record->address, block);
    }
}

// The sequence is read before the rings, so that a record is seen if one that follows from it is.
static size_t gather(struct heap *heap, struct heap_space *space)
{
    uint64_t first = space->merged, end = space->log->sequence;
    size_t count = end - first;
    VEC_RESERVE(&space->pending, count + 1);
    memset(space->pending.items, 0, count * sizeof *space->pending.items);
    space->pending.count = count;
    space->next_pending = 0;
    space->merged = end;
    VEC_EACH (item, &space->threads) {
        struct heap_thread *thread = *item;
        const struct thread_log *log = thread->log;
        for (uint64_t written = log->records_written; thread->records_taken < written;) {
            const struct record *record = &log->records[thread->records_taken % RECORD_RING];
            if (record->sequence >= end)
                break;
            if (record->sequence < first)
                enter(heap, thread, record);
            else
                space->pending.items[record->sequence - first] = (struct pending){thread, record};
            thread->records_taken++;
        }
    }
    return count;
}

static const struct pending *next_of(struct heap_space *space)
{
    while (space->next_pending < space->pending.count &&
           !space->pending.items[space->next_pending].thread)
        space->next_pending++;
    return space->next_pending < space->pending.count ? &space->pending.items[space->next_pending]
                                                      : NULL;
}

// Enters the records of the space that is furthest behind, until it no longer is.
static bool enter_earliest(struct heap *heap)
{
    struct heap_space *earliest = NULL;
    uint64_t first = UINT64_MAX, second = UINT64_MAX;
    VEC_EACH (space, &heap->spaces) {
        const struct pending *next = next_of(*space);
        uint64_t time = next ? next->record->time : UINT64_MAX;
        second = MIN(second, MAX(first, time));
        if (time < first) {
            earliest = *space;
            first = time;
        }
    }
    if (!earliest)
        return false;
    for (const struct pending *next; (next = next_of(earliest)) && next->record->time <= second;
         earliest->next_pending++)
        enter(heap, next->thread, next->record);
    return true;
}

static void make_room(const struct heap_space *space)
{
    VEC_EACH (thread, &space->threads)
        (*thread)->log->records_read = (*thread)->records_taken;
}

size_t merge_logs(struct heap *heap)
{
    size_t count = 0;
    if (!heap->profile)
        return 0;
    VEC_EACH (space, &heap->spaces)
        count += gather(heap, *space);
    while (enter_earliest(heap))
        continue;
    VEC_EACH (space, &heap->spaces)
        make_room(*space);
    return count;
}
