// Emits the blocks of a unit. The way straight on from a branch is kept free of counting: the taken
// way counts, in a detour, which lies just before its target where nothing else falls into that.
#include "arch/emit_feed.h"
#include "count/inline/feed.h"
#include "count/inline/unit.h"

struct detour {
    struct link *link;
    struct jump jump;
    bool emitted;
};

struct forward_jump {
    struct jump jump;
    struct block *to;
};

// The rest of a call, which the CPU has been led to by a real one.
struct call_rest {
    struct jump jump;
    struct block *from;
    struct link *link; // or NULL
    uint32_t site;     // if it is indirect
};

struct return_pad {
    remote_address target;
    struct relocated pad;
};

struct layout {
    struct unit *unit;
    struct client client;
    struct emitter *emitter;
    struct feeder *feeder;
    struct relocated start;
    size_t most_size;   // that the unit can come to
    struct block *next; // the block to come
    bool falls;         // into it
    VEC(struct detour) detours;
    VEC(struct call_rest) calls;
    VEC(struct forward_jump) forward_jumps;
    VEC(struct return_pad) return_pads;
};

// A block of another region can die before this one, so the link to it is made when it is needed.
static struct link *new_link(struct layout *layout, enum link_kind kind, struct block *from,
                             remote_address target)
{
    struct link *link = link_new(layout->client.cache, kind, from, target);
    if (kind != LINK_STALE && region_holds(layout->unit->region, target))
        link->to = current_block(layout->client, target);
    return link;
}

static void emit_link(struct layout *layout, struct link *link)
{
    struct arena *arena = layout->unit->arena;
    struct block *to = link->to;
    layout->falls = false;
    if (!to)
        return link_emit_exit(layout->client, arena, link);
    bool must_jump = link_emit_work(layout->client, arena, link);
    if (to == layout->next && !must_jump)
        layout->falls = true;
    else if (to->code.address)
        link_emit_jump(layout->client, arena, link);
    else
        VEC_PUSH(&layout->forward_jumps, (struct forward_jump){emit_jump(layout->emitter), to});
}

// Emits a link that more code of the same block comes after.
static void emit_link_aside(struct layout *layout, struct link *link)
{
    struct block *next = layout->next;
    layout->next = NULL;
    emit_link(layout, link);
    layout->next = next;
}

static void land_here(struct layout *layout, struct jump jump)
{
    CHECK(emit_aim(layout->emitter, jump, emit_here(layout->emitter)));
}

static void emit_detour(struct layout *layout, struct detour *detour)
{
    detour->emitted = true;
    land_here(layout, detour->jump);
    arena_mark(layout->unit->arena, MARK_BEFORE_COUNT, detour->link);
    if (detour->link->kind == LINK_STALE)
        emit_guard_failed(layout->emitter);
    emit_link(layout, detour->link);
}

static void add_detour(struct layout *layout, struct link *link, struct jump jump)
{
    VEC_PUSH(&layout->detours, (struct detour){link, jump, false});
    if (link->to && !link->to->code.address)
        link->to->detour = layout->detours.count;
}

static struct link *link_onward(struct layout *layout, struct block *block)
{
    struct link *link = new_link(layout, LINK_EDGE, block, block->at.address + block->span->size);
    link->falls = true;
    return link;
}

static struct link *link_to_target(struct layout *layout, struct block *block)
{
    return new_link(layout, LINK_EDGE, block, block->at.address + block->span->target);
}

static void emit_free_link(struct layout *layout, struct link *link)
{
    link_derive(layout->client.cache, link);
    emit_link(layout, link);
}

// A branch back is likely to be taken, so its counting stays in line, if it needs any. Not so
// after an exclusive load: a counter on the way to its store could make that fail for ever.
static void emit_conditional(struct layout *layout, struct block *block, struct original branch)
{
    struct link *taken = link_to_target(layout, block);
    struct link *onward = link_onward(layout, block);
    bool loops = !block->span->exclusive && taken->to && taken->target <= block->at.address &&
                 taken->to->code.address >= layout->start.address &&
                 taken->to->code.address <= block->code.address;
    if (!loops) {
        add_detour(layout, taken, emit_branch(layout->emitter, branch, true, layout->most_size));
    } else if (link_derive(layout->client.cache, taken) && !link_has_work(layout->client, taken)) {
        size_t reach = emit_here(layout->emitter).address - taken->to->code.address;
        emit_aim(layout->emitter, emit_branch(layout->emitter, branch, true, reach),
                 taken->to->code);
    } else {
        struct jump not_taken = emit_branch(layout->emitter, branch, false, MOST_BYTES_PER_ENDING);
        emit_link_aside(layout, taken);
        land_here(layout, not_taken);
        arena_mark(layout->unit->arena, MARK_BEFORE_COUNT, onward);
    }
    emit_free_link(layout, onward);
}

static void emit_return_pad(struct layout *layout, remote_address target)
{
    struct link *link = new_link(layout, LINK_RETURN, NULL, target);
    if (!link->to || directory_find(layout->client.cache, RETURN_SITE, target).address)
        return;
    link->through_pad = true;
    VEC_PUSH(&layout->return_pads, (struct return_pad){target, emit_here(layout->emitter)});
    arena_mark(layout->unit->arena, MARK_BEFORE_COUNT, link);
    emit_pad(layout->emitter, RETURN_SITE, target);
    emit_link(layout, link);
}

// The pad comes just where the CPU will expect the callee to return to.
static void start_call(struct layout *layout, struct call_rest call)
{
    call.jump = emit_call(layout->emitter);
    VEC_PUSH(&layout->calls, call);
    emit_return_pad(layout, call.from->at.address + call.from->span->size);
}

static void finish_call(struct layout *layout, const struct call_rest *call)
{
    land_here(layout, call->jump);
    arena_mark(layout->unit->arena, MARK_BLOCK, call->from);
    emit_drop_return_address(layout->emitter);
    emit_set_return_address(layout->emitter, call->from->at.address + call->from->span->size);
    if (call->link)
        emit_link(layout, call->link);
    else
        emit_indirect_jump(layout->emitter, directory_shortcuts(layout->client.cache, call->site));
}

static void emit_logged_return(struct layout *layout, struct block *block, struct original last)
{
    struct cache *cache = layout->client.cache;
    bool logs = cache->counter->wants_totals && !is_traced(cache);
    int32_t pending = block->pending + (int32_t)block_instructions(block);
    uint32_t number = logs ? totals_register(&cache->counter->totals, block->span,
                                             (struct place){0}, pending, CALL_PUSHES)
                           : 0;
    emit_return(layout->emitter, last, directory_shortcuts(cache, RETURN_SITE),
                logs ? &number : NULL);
}

static void emit_ending(struct layout *layout, struct block *block, struct original last)
{
    struct cache *cache = layout->client.cache;
    enum ending ending = block->span->ending;

    switch (ending) {
    case ENDS_BRANCH:
        return emit_conditional(layout, block, last);
    case ENDS_RETURN:
        return emit_logged_return(layout, block, last);
    case ENDS_SYSCALL:
        block->syscall_offset =
            emit_syscall(layout->emitter, last).address - block_body_end(block).address;
        return emit_free_link(layout, link_onward(layout, block));
    case ENDS_JUMP:
        return emit_free_link(layout, link_to_target(layout, block));
    case ENDS_CALL: {
        struct link *link = link_to_target(layout, block);
        link_derive(cache, link);
        return start_call(layout, (struct call_rest){.from = block, .link = link});
    }
    default: {
        uint32_t site = cache->sites.count;
        VEC_PUSH(&cache->sites, block);
        emit_indirect_target(layout->emitter, last);
        if (ending == ENDS_INDIRECT_CALL)
            return start_call(layout, (struct call_rest){.from = block, .site = site});
        emit_indirect_jump(layout->emitter, directory_shortcuts(cache, site));
    }
    }
}

// Whether the rest of the span is left to another block.
static bool hands_over(const struct layout *layout, const struct block *block)
{
    const struct block *next = layout->next;
    if (block->body_size >= BLOCK_BYTES - LONGEST_INSTRUCTION || feeder_is_full(layout->feeder))
        return true;
    return next && !block->guard && next->at.address == block->at.address + block->body_size &&
           next->span->size == block->span->size - block->body_size;
}

enum body_end { BODY_HANDS_OVER, BODY_TRAPS, BODY_BRANCHES, BODY_FALLS };

static enum body_end emit_body(struct layout *layout, struct block *block)
{
    const struct span *span = block->span;
    while (block->body_instructions < span->instructions) {
        struct original instruction =
            block_original(block, block->body_instructions, block->body_size);
        bool is_last = block->body_instructions + 1 == span->instructions;
        if (hands_over(layout, block))
            return BODY_HANDS_OVER;
        if ((is_last && span->exotic) || !emit_can_move(layout->emitter, instruction))
            return BODY_TRAPS;
        if (is_last && span->ending != ENDS_NONE)
            return BODY_BRANCHES;
        feeder_add(layout->feeder, instruction);
        emit_copy(layout->emitter, instruction);
        block->body_end = emit_here(layout->emitter).address - block->code.address;
        block->body_size += instruction.length;
        block->body_instructions++;
    }
    return BODY_FALLS;
}

static void emit_instructions(struct layout *layout, struct block *block)
{
    feeder_begin(layout->feeder, block);
    enum body_end end = emit_body(layout, block);
    if (end == BODY_BRANCHES) {
        struct original last = block_original(block, block->body_instructions, block->body_size);
        feeder_finish(layout->feeder, &last);
        block->ends_span = true;
        if (!block->body_size && block->span->ending == ENDS_JUMP) // room for a trap, should it die
            emit_filler(layout->emitter);
        return emit_ending(layout, block, last);
    }
    feeder_finish(layout->feeder, NULL);
    if (end == BODY_TRAPS)
        emit_trap(layout->emitter);
    else if (end == BODY_FALLS)
        emit_free_link(layout, link_onward(layout, block));
    else
        emit_free_link(layout,
                       new_link(layout, LINK_WITHIN, block, block->at.address + block->body_size));
}

static bool emit_block_guard(struct layout *layout, struct block *block)
{
    const struct span *span = block->span;
    size_t size = span->size < BLOCK_BYTES ? span->size : BLOCK_BYTES;
    if (!emit_can_guard(layout->emitter, block->at.address, size))
        return false;
    unsigned live = flags_live_in(layout->client, layout->unit->region, span, block->at.address);
    block->guard->to_newer = new_link(layout, LINK_STALE, block, block->at.address);
    add_detour(layout, block->guard->to_newer,
               emit_guard(layout->emitter, block->at.address, span->bytes, size, live));
    block->body_end = block->body_offset = emit_here(layout->emitter).address - block->code.address;
    return true;
}

static void emit_block(struct layout *layout, size_t index)
{
    struct unit *unit = layout->unit;
    struct block *block = layout->next = unit->blocks.items[index];
    CHECK(block->detour <= layout->detours.count);
    if (!layout->falls && block->detour)
        emit_detour(layout, &layout->detours.items[block->detour - 1]);
    layout->next = index + 1 < unit->blocks.count ? unit->blocks.items[index + 1] : NULL;
    layout->falls = false;

    block->code = emit_here(layout->emitter);
    block->pending_known = true;
    arena_mark(unit->arena, MARK_BLOCK, block);
    if (block->guard && !emit_block_guard(layout, block))
        emit_trap(layout->emitter);
    else
        emit_instructions(layout, block);
}

void unit_emit(struct unit *unit, struct link *pad)
{
    struct feeder *feeder = feeder_new(unit->client.cache, &unit->arena->emitter);
    size_t per_block = MOST_BYTES_PER_ENDING + (feeder ? MOST_FEED_BYTES : 0);
    struct layout layout = {.unit = unit,
                            .client = unit->client,
                            .emitter = &unit->arena->emitter,
                            .feeder = feeder,
                            .start = emit_here(&unit->arena->emitter),
                            .most_size = unit->bytes * MOST_GROWTH + unit->blocks.count * per_block,
                            .next = unit->blocks.count ? unit->blocks.items[0] : NULL};
    if (pad)
        emit_link(&layout, pad);
    for (size_t index = 0; index < unit->blocks.count; index++)
        emit_block(&layout, index);
    VEC_EACH (call, &layout.calls)
        finish_call(&layout, call);
    VEC_EACH (detour, &layout.detours)
        if (!detour->emitted)
            emit_detour(&layout, detour);
    VEC_EACH (forward, &layout.forward_jumps)
        emit_aim(layout.emitter, forward->jump, forward->to->code);

    // Only now can other threads be let in.
    emit_publish(layout.emitter);
    VEC_EACH (added, &layout.return_pads)
        publish_pad(unit->client.cache, unit->region, RETURN_SITE, added->target, added->pad);
    free(feeder);
    VEC_FREE(&layout.detours);
    VEC_FREE(&layout.calls);
    VEC_FREE(&layout.forward_jumps);
    VEC_FREE(&layout.return_pads);
}
