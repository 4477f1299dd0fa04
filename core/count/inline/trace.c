// With regions, or calls to watch, copied code counts nothing. Each link logs its number instead,
// and the tracer goes through the thread's path afterwards, counting the part that lies inside. So
// a boundary needs no stop, wherever an exception or a longjmp puts it. The way straight on from a
// branch is mostly silent: the next record shows that it was taken.
#include "count/inline/feed.h"
#include "count/passes.h"

enum {
    HOP_BRANCHES = 1,  // the span that it leads to ends in a branch
    HOP_TRANSFERS = 2, // totals must hear of it
    HOP_EVENTFUL = 4,  // needs a closer look
};

// Numbers the last instruction of a span, from 1.
static uint32_t end_of(struct cache *cache, const struct span *span)
{
    union map_value *number =
        map_slot(&cache->ends, (uintptr_t)span->place.module, span->place.address + span->size);
    while (!number->number) {
        number->number = cache->silent_links.count;
        VEC_PUSH(&cache->silent_links, 0);
    }
    return number->number;
}

// Another thread can open a region only if it sees how far this one has got. Even then no store may
// come between an exclusive load and its store.
static bool is_silent(const struct cache *cache, const struct link *link, const struct span *to)
{
    const struct span *from = link->falls ? link->from->span : NULL;
    if (!from || from->ending != ENDS_BRANCH || !to || to->point ||
        totals_must_hear(from, to->place))
        return false;
    return (from->exclusive && to->exclusive) ||
           (!from->changeable && !passes_cover_all_threads(cache->counter->passes));
}

static struct hop hop_for(struct cache *cache, const struct link *link, struct span *to)
{
    struct hop hop = {.to = to,
                      .flags = HOP_EVENTFUL,
                      .from_end = link->kind != LINK_RETURN ? end_of(cache, link->from->span) : 0};
    if (!to)
        return hop;
    hop.to_end = end_of(cache, to);
    hop.instructions = to->instructions;
    hop.flags = (span_branches(to) ? HOP_BRANCHES : 0) |
                (to->point || link->kind == LINK_STALE ? HOP_EVENTFUL : 0);
    if (link->kind == LINK_RETURN) {
        hop.flags |= HOP_TRANSFERS;
    } else if (link->kind == LINK_EDGE && !link->falls &&
               totals_must_hear(link->from->span, to->place)) {
        hop.flags |= HOP_TRANSFERS;
        hop.transfer = totals_register(&cache->counter->totals, link->from->span, to->place, 0, 0);
    }
    return hop;
}

static bool must_stop(const struct cache *cache, const struct link *link, const struct span *to)
{
    if (link->kind == LINK_RETURN && map_get(&cache->awaited, link->target, 0).number)
        return true;
    return to && passes_must_stop(cache->counter->passes,
                                  link->kind == LINK_EDGE ? link->from->span : NULL, to);
}

bool trace_emit(struct cache *cache, struct arena *arena, struct link *link, struct span *to)
{
    link->counter = cache->counted.count;
    VEC_PUSH(&cache->counted, link);
    while (cache->hops.count < link->counter)
        VEC_PUSH(&cache->hops, (struct hop){0});
    VEC_PUSH(&cache->hops, hop_for(cache, link, to));
    bool silent = is_silent(cache, link, to);
    if (silent)
        cache->silent_links.items[VEC_LAST(&cache->hops).from_end] = link->counter;
    if (silent || link->kind == LINK_WITHIN) {
        emit_give_back(&arena->emitter);
        return false;
    }
    arena->emitter.orders_log = passes_cover_all_threads(cache->counter->passes);
    arena->emitter.logs_feed = cache->counter->sim;
    emit_log(&arena->emitter, link->counter);
    arena_mark(arena, MARK_AFTER_COUNT, link);
    const struct point *watched = to ? passes_watched_point(to) : NULL;
    if (must_stop(cache, link, to)) {
        emit_give_back(&arena->emitter);
        emit_trap(&arena->emitter);
    } else if (watched) {
        emit_countdown(&arena->emitter, watched->countdown);
    }
    emit_give_back(&arena->emitter);
    return true;
}

static void report_transfer(struct lane *lane, const struct hop *hop, struct transfer record)
{
    struct counted_thread *thread = lane->thread;
    record.executed = thread->executed;
    record.number = lane->span->ending == ENDS_RETURN
                        ? totals_number(&thread->counter->totals, lane->span, hop->to->place)
                        : hop->transfer;
    call_stack_follow(thread->stack, &record, 1);
}

// As walk_finish_span does for the other engines.
static void take_hop(struct lane *lane, struct transfer record)
{
    struct counted_thread *thread = lane->thread;
    const struct hop *hop = &lane->cache->hops.items[record.number];
    bool stale = lane->cache->counted.items[record.number]->kind == LINK_STALE;
    if (stale && lane->span)
        walk_count_span(thread, lane->span, -1);
    bool counted =
        !stale && lane->span &&
        passes_leave_span(thread, lane->span, hop->to, record.sp, hop->flags & HOP_TRANSFERS);
    if (hop->to) {
        if (counted && thread->stack && hop->flags & HOP_TRANSFERS)
            report_transfer(lane, hop, record);
        passes_arrive(thread, hop->to, record.sp);
        if (counted) {
            lane->memory->counters[record.number]++;
            thread->executed += hop->instructions;
            thread->branches += hop->flags & HOP_BRANCHES;
        } else {
            walk_count_span(thread, hop->to, 1);
        }
    }
    lane->span = hop->to;
    lane->end = hop->to_end;
}

// `end` is the one that the thread got to, or 0 for a return.
static void take_silent_hops(struct lane *lane, uint32_t end)
{
    while (lane->end != end && lane->cache->silent_links.items[lane->end])
        take_hop(lane, (struct transfer){.number = lane->cache->silent_links.items[lane->end]});
}

// Follows records until one needs a closer look, which is returned.
static const struct transfer *hurry(struct lane *lane, const struct transfer *record,
                                    const struct transfer *limit)
{
    struct counted_thread *thread = lane->thread;
    const struct hop *hops = lane->cache->hops.items, *last = NULL;
    const uint32_t *silent_links = lane->cache->silent_links.items;
    uint64_t *counters = lane->memory->counters;
    unsigned eventful = HOP_EVENTFUL | (passes_is_idle(thread) ? 0 : HOP_TRANSFERS);
    bool inside = !thread->outside;
    int64_t executed = 0, branches = 0;
    uint32_t end = lane->end;
    for (size_t count = lane->cache->hops.count;
         record < limit && record->number < count && !(hops[record->number].flags & eventful);
         record++) {
        last = &hops[record->number];
        if (inside) {
            for (uint32_t silent; end != last->from_end && (silent = silent_links[end]);
                 end = hops[silent].to_end) {
                counters[silent]++;
                executed += hops[silent].instructions;
                branches += hops[silent].flags & HOP_BRANCHES;
            }
            counters[record->number]++;
            executed += last->instructions;
            branches += last->flags & HOP_BRANCHES;
        }
        end = last->to_end;
    }
    thread->executed += executed;
    thread->branches += branches;
    lane->span = last ? last->to : lane->span;
    lane->end = end;
    return record;
}

void trace_follow(struct lane *lane, const struct transfer *records, size_t count)
{
    const struct transfer *end = records + count;
    for (const struct transfer *record = records; record < end; record++) {
        if (lane->span && !lane->span->point && !passes_is_overtaken(lane->thread))
            record = hurry(lane, record, end);
        if (record == end)
            break;
        if (!record->number || record->number >= lane->cache->hops.count)
            fail("the program has damaged the memory that luacpi counts in. "
                 "Try --engine breakpoint.");
        const struct link *link = lane->cache->counted.items[record->number];
        bool was_outside = lane->thread->outside;
        take_silent_hops(lane, lane->cache->hops.items[record->number].from_end);
        take_hop(lane, *record);
        if (lane->thread->outside != was_outside)
            feed_cross(lane, record->executed, link->target);
    }
    if (count)
        feed_read_to(lane, end[-1].executed);
}

void trace_on_trap(struct lane *lane, const struct link *link)
{
    struct thread *thread = lane->thread->thread;
    remote_address pc = registers_pc(thread_registers(thread));
    lane_read_log(lane, true);
    registers_set_pc(thread_change_registers(thread), link->target);
    if (lane->span)
        passes_on_stop(lane->thread, lane->span);
    registers_set_pc(thread_change_registers(thread), pc);
}

void trace_enter(struct lane *lane, struct span *span)
{
    lane->span = span;
    lane->end = end_of(lane->cache, span);
}

// A thread that is killed on its way from one block to the next may have logged that.
void trace_leave(struct lane *lane, const struct block *block, uint32_t done)
{
    if (!block || !block->span)
        return;
    uint32_t end = end_of(lane->cache, block->span);
    take_silent_hops(lane, end);
    if (lane->end == end)
        walk_abandon_span(lane->thread, block->span, done);
}

void trace_stop_returns_to(struct cache *cache, remote_address address)
{
    if (!map_slot(&cache->awaited, address, 0)->number++)
        directory_remove(cache, RETURN_SITE, address);
}
