// The code on the way from one block to another: a counter, a log record, a running count's update.
#include "count/inline/cache.h"

enum { LIVENESS_SPANS = 3 };

struct link *link_new(struct cache *cache, enum link_kind kind, struct block *from,
                      remote_address target)
{
    struct link *link = POOL_NEW(&cache->pool, struct link);
    *link = (struct link){.kind = kind, .from = from, .target = target};
    return link;
}

static bool closes_cycle(const struct link *link)
{
    const struct block *block = link->to;
    while (block && block != link->from)
        block = block->derived ? block->derived->to : NULL;
    return block != NULL;
}

bool link_derive(const struct cache *cache, struct link *link)
{
    bool derivable = !is_traced(cache) && !link->from->derived && !closes_cycle(link);
    if (derivable)
        link->from->derived = link;
    return derivable;
}

static bool is_derived(const struct link *link)
{
    return link->from && link->from->derived == link;
}

unsigned flags_live_in(struct client client, struct region *region, const struct span *span,
                       remote_address address)
{
    unsigned live = 0, undecided = ALL_FLAGS;
    for (int followed = 1; span; followed++) {
        live |= span->flags_read & undecided;
        undecided &= ~span->flags_set;
        address += span->target;
        bool direct = !span->exotic && (span->ending == ENDS_JUMP || span->ending == ENDS_CALL);
        if (!(undecided & ~live) || !direct || followed == LIVENESS_SPANS || region->changeable ||
            !region_holds(region, address))
            break;
        span = code_span_at(client.cache->code, client.thread, region, address);
    }
    return live | undecided;
}

// The region of the link's target, if the code there is sure to be the same whenever the link runs.
static struct region *steady_region(struct client client, const struct link *link)
{
    struct region *region = code_known_region(client.cache->code, link->target);
    if (!region || region->changeable)
        return NULL;
    return link->through_pad || region_holds(region, link->from->at.address) ? region : NULL;
}

static struct span *target_span(struct client client, const struct link *link)
{
    if (link->to)
        return link->to->span;
    struct region *region = steady_region(client, link);
    return region ? code_span_at(client.cache->code, client.thread, region, link->target) : NULL;
}

static unsigned live_flags(struct client client, const struct link *link)
{
    struct region *region = steady_region(client, link);
    return region ? flags_live_in(client, region, target_span(client, link), link->target)
                  : ALL_FLAGS;
}

static int32_t pending_on(const struct link *link)
{
    if (!link->from)
        return 0;
    return link->from->pending +
           (link->kind == LINK_STALE ? 0 : (int32_t)block_instructions(link->from));
}

static bool must_log(struct client client, const struct link *link)
{
    if (!client.cache->counter->wants_totals || link->kind != LINK_EDGE || link->falls)
        return false;
    const struct span *to = target_span(client, link);
    return to && totals_must_hear(link->from->span, to->place);
}

// The first link to a block settles what is pending there. A link that has no target yet settles
// up.
static int32_t surplus(struct client client, struct block *to, int32_t pending)
{
    if (!client.cache->counter->wants_totals || is_traced(client.cache))
        return 0;
    if (to && !to->pending_known) {
        to->pending_known = true;
        to->pending = pending;
    }
    return pending - (to ? to->pending : 0);
}

bool link_has_work(struct client client, const struct link *link)
{
    return !is_derived(link) || must_log(client, link) ||
           surplus(client, link->to, pending_on(link));
}

static void emit_counting(struct client client, struct arena *arena, struct link *link,
                          int32_t unsettled)
{
    bool counts = !is_derived(link) && !link->counter;
    unsigned live = counts || unsettled ? live_flags(client, link) : 0;
    if (unsettled)
        emit_add_executed(&arena->emitter, unsettled, live);
    if (counts) {
        link->counter = client.cache->counted.count;
        VEC_PUSH(&client.cache->counted, link);
        emit_count(&arena->emitter, link->counter, live);
        arena_mark(arena, MARK_AFTER_COUNT, link);
    }
    emit_give_back(&arena->emitter);
}

bool link_emit_work(struct client client, struct arena *arena, struct link *link)
{
    link->work_done = true;
    if (is_traced(client.cache))
        return trace_emit(client.cache, arena, link, target_span(client, link));
    int32_t pending = pending_on(link);
    bool logs = must_log(client, link);
    if (logs) {
        emit_log(&arena->emitter, totals_register(&client.cache->counter->totals, link->from->span,
                                                  target_span(client, link)->place, pending, 0));
        pending = 0;
    }
    emit_counting(client, arena, link, surplus(client, link->to, pending));
    return logs;
}

void link_emit_jump(struct client client, struct arena *arena, struct link *link)
{
    struct arena *home = arena_holding(client.cache, link->to->code.address);
    if (home == arena)
        return emit_jump_to(&arena->emitter, link->to->code);
    arena_mark(home, link->counter ? MARK_AFTER_COUNT : MARK_BEFORE_COUNT, link);
    emit_jump_between(&arena->emitter, &home->emitter, link->to->code);
    emit_publish(&home->emitter);
}

void link_emit_exit(struct client client, struct arena *arena, struct link *link)
{
    if (link->kind != LINK_STALE && target_span(client, link))
        link_emit_work(client, arena, link);
    link->counted_before_exit = link->counter != 0;
    link->exit = emit_jump(&arena->emitter);
    link->exit_arena = arena->number;
    emit_aim(&arena->emitter, link->exit,
             emit_stub(&arena->emitter, client.cache->waiting.count, link->exit));
    VEC_PUSH(&client.cache->waiting, link);
    VEC_PUSH(&arena->stubs, link);
}

struct mark link_waiting_mark(struct link *link)
{
    return (struct mark){.kind = link->counted_before_exit ? MARK_AFTER_COUNT : MARK_BEFORE_COUNT,
                         .link = link};
}

// What the link could not do before its target was known goes into a detour.
void link_attach(struct client client, struct link *link, struct block *to)
{
    struct arena *arena = client.cache->arenas.items[link->exit_arena];
    link->to = to;
    if (is_derived(link) && closes_cycle(link))
        link->from->derived = NULL;
    bool complete = link->work_done ? (link->counter || is_derived(link)) && !surplus(client, to, 0)
                                    : !link_has_work(client, link);
    link->entry = to->code;
    if (complete && emit_redirect(&arena->emitter, link->exit, to->code))
        return;

    link->entry = emit_here(&arena->emitter);
    arena_mark(arena, link_waiting_mark(link).kind, link);
    if (link->work_done)
        emit_counting(client, arena, link, surplus(client, to, 0));
    else
        link_emit_work(client, arena, link);
    link_emit_jump(client, arena, link);
    emit_redirect(&arena->emitter, link->exit, link->entry);
}
