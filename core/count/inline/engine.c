// The inline engine: threads run a copy of the program's code that counts itself. This file moves
// threads into and out of that copy.
#include "base/clock.h"
#include "count/inline/feed.h"
#include "count/simulate.h"

static struct cache *cache_of(const struct counted_thread *thread)
{
    return thread->space->engine_state;
}

static struct lane *lane_of(const struct counted_thread *thread)
{
    return thread->engine_state;
}

static struct client stopped_client(const struct counted_thread *thread)
{
    return (struct client){cache_of(thread), thread->thread, true};
}

static const char *open_space(struct counted_thread *thread, struct counted_space *parent)
{
    (void)parent; // the child of a fork starts afresh, since the two go separate ways
    struct cache *cache = thread->space->engine_state = NEW(struct cache);
    cache->counter = thread->counter;
    cache->code = &thread->space->code;
    cache->passages = &thread->space->passages;
    cache->opened_ns = now_ns();
    cache->opened_time = emit_clock();
    VEC_PUSH(&cache->counted, NULL);
    VEC_PUSH(&cache->sites, NULL);
    const char *refused = shared_open(&cache->shared, thread->thread);
    if (!refused && !arena_for(stopped_client(thread), thread_pc(thread)))
        refused = "the address space that copied code needs";
    return refused;
}

static void close_space(struct counter *counter, struct counted_space *space)
{
    (void)counter;
    struct cache *cache = space->engine_state;
    VEC_EACH (region, &space->code.regions)
        copies_free(*region);
    VEC_EACH (arena, &cache->arenas)
        arena_free(*arena);
    shared_close(&cache->shared);
    pool_free(&cache->pool);
    index_free(&cache->blocks);
    VEC_FREE(&cache->arenas);
    VEC_FREE(&cache->directory.shortcuts);
    VEC_FREE(&cache->counted);
    VEC_FREE(&cache->hops);
    VEC_FREE(&cache->silent_links);
    map_free(&cache->ends);
    map_free(&cache->awaited);
    VEC_FREE(&cache->waiting);
    VEC_FREE(&cache->sites);
    VEC_FREE(&cache->lanes);
    VEC_FREE(&cache->free_lanes);
    free(cache);
}

static void forget_region(struct counted_thread *thread, struct region *region)
{
    translate_forget(cache_of(thread), region);
}

static void note_move(struct lane *lane, struct block *block, int64_t change)
{
    map_slot(&lane->moves, (uintptr_t)block, 0)->number += change;
}

static int64_t running_count(const struct lane *lane)
{
    uint64_t sum = 0;
    for (size_t cell = 0; cell < EXECUTED_CELLS; cell++)
        sum += lane->memory->executed[cell];
    return (int64_t)sum;
}

static bool enter(struct counted_thread *thread, struct region *region, struct span *span)
{
    (void)region;
    if (!registers_suit_copied_code(thread_registers(thread->thread)))
        return false;
    struct block *block = translate_block(stopped_client(thread), thread_pc(thread));
    if (!block || block->span != span) // another thread has just rewritten it
        return false;
    if (!thread->engine_state)
        thread->engine_state = lane_acquire(stopped_client(thread), thread);
    struct lane *lane = lane_of(thread);
    if (!lane)
        return false;

    note_move(lane, block, 1);
    if (is_traced(lane->cache))
        trace_enter(lane, span);
    lane->memory->executed[0] +=
        thread->executed - span->instructions - block->pending - running_count(lane);
    struct registers *registers = thread_change_registers(thread->thread);
    lane->memory->program_value = registers_lane(registers);
    simulate_refresh(thread);
    lane->memory->stage[THREAD_BASE_WORD] = registers_thread_base(registers);
    registers_set_lane(registers, lane->remote);
    registers_set_pc(registers, block->code.address);
    thread->thread->resume = RESUME_RUN;
    requests_listen(lane);
    return true;
}

// How far a thread has got: `done` instructions into a block, or, with no block, to nowhere that
// the counts have to know about.
struct position {
    struct block *block;
    uint32_t done;
    bool settled;
    uint64_t restart; // in a block: where the copy of the next instruction, or the guard, begins
    bool in_prelude;  // of the next instruction; see feed.h
};

static struct position position_in_body(struct block *block, uint64_t pc)
{
    struct position position = {block, .restart = block->code.address + block->body_offset};
    for (uint32_t offset = 0;; position.done++) {
        position.restart += prelude_size(block, position.done);
        if (position.done == block->body_instructions)
            break;
        struct original instruction = block_original(block, position.done, offset);
        if (pc < position.restart + emit_copied_size(instruction))
            break;
        position.restart += emit_copied_size(instruction);
        offset += instruction.length;
    }
    position.settled = pc == position.restart;
    bool writes = block->feed && block->feed->written_at == position.done;
    position.in_prelude = pc < position.restart - (writes ? block->feed->after_writing : 0);
    return position;
}

static struct position position_in_block(struct block *block, uint64_t pc)
{
    uint64_t start = block->code.address, end = block_body_end(block).address;
    uint64_t syscall = block->syscall_offset ? end + block->syscall_offset : UINT64_MAX;
    if (pc < start + block->body_offset)
        return (struct position){block, 0, pc == start, start, .in_prelude = true};
    if (pc < syscall)
        return position_in_body(block, pc);
    if (pc == syscall)
        return (struct position){block, block->body_instructions, true, .restart = pc};
    return (struct position){block, block_instructions(block), pc == syscall + SYSCALL_LENGTH,
                             .restart = pc};
}

static struct position position_of(struct counted_thread *thread, uint64_t pc)
{
    struct cache *cache = cache_of(thread);
    struct arena *arena = arena_holding(cache, pc);
    if (!arena)
        return (struct position){0};
    struct mark mark = arena_find_mark(arena, pc);
    if (mark.kind == MARK_ROUTINES && lane_of(thread)->memory->feed_resume) {
        pc = lane_of(thread)->memory->feed_resume;
        mark = arena_find_mark(arena, pc);
    }
    uint32_t waiting = lane_of(thread)->memory->site - LINK_SITE;
    if (mark.kind == MARK_ROUTINES && waiting < cache->waiting.count)
        mark = link_waiting_mark(cache->waiting.items[waiting]);

    if (mark.kind == MARK_BLOCK)
        return position_in_block(mark.block, pc);
    if (mark.kind == MARK_AFTER_COUNT)
        return (struct position){.block = mark.link->to, .in_prelude = true};
    if (mark.kind == MARK_ROUTINES || mark.link->through_pad)
        return (struct position){0};
    struct block *from = mark.link->from;
    bool stale = mark.link->kind == LINK_STALE;
    return (struct position){from, stale ? 0 : block_instructions(from), .in_prelude = stale};
}

static remote_address address_of(struct position position)
{
    const struct block *block = position.block;
    return block->at.address + (position.done ? span_offset(block->span, position.done) : 0);
}

static remote_address native_pc(struct counted_thread *thread, remote_address pc)
{
    struct position position = position_of(thread, pc);
    return position.settled ? address_of(position) : pc;
}

static bool settle(struct counted_thread *thread, bool faulted)
{
    struct position position = position_of(thread, thread_pc(thread));
    if (position.settled || !faulted)
        return position.settled;
    if (!position.restart)
        fail("the program has unmapped or damaged the memory that luacpi counts in. "
             "Try --engine breakpoint.");
    struct block *block = position.block;
    struct registers *registers = thread_change_registers(thread->thread);
    bool in_guard = registers_pc(registers) < block->code.address + block->body_offset;
    struct original instruction =
        block_original(block, position.done, span_offset(block->span, position.done));
    emit_undo(in_guard ? NULL : &instruction, lane_of(thread)->memory, registers);
    registers_set_pc(registers, position.restart);
    return true;
}

static bool is_waiting(struct counted_thread *thread)
{
    return lane_of(thread)->memory->request;
}

// `registers` are those that the thread had there.
static void leave_at(struct counted_thread *thread, struct position position,
                     struct registers registers)
{
    struct lane *lane = lane_of(thread);
    registers_set_lane(thread_change_registers(thread->thread), lane->memory->program_value);
    lane_read_log(lane, true);
    struct block *block = position.block;
    registers_set_lane(&registers, lane->memory->program_value);
    feed_leave(lane, block, position.done, !position.in_prelude, &registers);
    if (is_traced(lane->cache))
        return trace_leave(lane, block, position.done);
    if (!block)
        return;
    note_move(lane, block, -1);
    thread->executed = running_count(lane) + block->pending +
                       (thread->stack ? call_stack_take_bias(thread->stack) : 0);
    if (block->span) {
        thread->executed += block->span->instructions;
        walk_abandon_span(thread, block->span, position.done);
    }
}

static void leave(struct counted_thread *thread, remote_address pc)
{
    bool in_handler = pc != thread_pc(thread);
    leave_at(thread, position_of(thread, pc),
             in_handler ? thread->before_delivery : *thread_registers(thread->thread));
}

static void go_native(struct counted_thread *thread, struct position position)
{
    leave_at(thread, position, *thread_registers(thread->thread));
    registers_set_pc(thread_change_registers(thread->thread), address_of(position));
}

static void on_syscall(struct counted_thread *thread, struct block *block)
{
    struct syscall call = syscall_prepared(thread_registers(thread->thread));
    if (sandbox_is_extended_by(&call)) // after which no more memory may be had
        directory_reserve_plenty(stopped_client(thread));
    // If a respite ended here, its signal would come before the call, and could do so for ever.
    if (syscall_must_be_stepped(thread, &call) || thread->pacing.blocked) {
        go_native(thread, (struct position){block, .done = block->body_instructions});
        return walk_arrive_stepping(thread);
    }
    syscall_before(thread, &call);
}

static bool on_trap(struct counted_thread *thread, enum trap trap)
{
    if (trap == TRAP_BY_STEP)
        return thread->thread->resume == RESUME_STEP;
    uint64_t address = thread_pc(thread) - BREAKPOINT_ADVANCE;
    struct arena *arena = arena_holding(cache_of(thread), address);
    if (!arena)
        return false;
    if (BREAKPOINT_ADVANCE != BREAKPOINT_LENGTH)
        registers_set_pc(thread_change_registers(thread->thread), address + BREAKPOINT_LENGTH);

    struct mark mark = arena_find_mark(arena, address);
    requests_listen(lane_of(thread));
    if (mark.kind == MARK_AFTER_COUNT) {
        trace_on_trap(lane_of(thread), mark.link);
    } else if (mark.kind != MARK_BLOCK) {
        if (!requests_serve(lane_of(thread), true) && !thread->thread->vanished)
            fail("luacpi can map no more memory to count in: the program is out of address space "
                 "(`ulimit -v`), or its seccomp filter forbids it. Try --engine breakpoint.");
    } else if (mark.block->dead && address == mark.block->code.address) {
        go_native(thread, (struct position){.block = mark.block, .in_prelude = true});
        walk_arrive(thread);
    } else if (mark.block->syscall_offset) {
        on_syscall(thread, mark.block);
    } else {
        go_native(thread, (struct position){mark.block, .done = mark.block->body_instructions});
        walk_arrive_stepping(thread);
    }
    return true;
}

static void watch_every_syscall(struct counted_thread *thread, bool every)
{
    if (lane_of(thread))
        lane_watch_syscalls(lane_of(thread), every);
}

static void recall(struct counted_thread *thread, struct syscall *call, int64_t *began_ns)
{
    struct position position = position_of(thread, thread_pc(thread));
    if (!position.settled || position.done <= position.block->body_instructions)
        return;
    const struct lane_memory *memory = lane_of(thread)->memory;
    struct registers before = *thread_registers(thread->thread);
    syscall_set_result(&before, (long)memory->call_value);
    *call = syscall_prepared(&before);

    const struct cache *cache = cache_of(thread);
    double part = (double)(memory->call_time - cache->opened_time) /
                  (double)(emit_clock() - cache->opened_time);
    if (part < 1)
        *began_ns = cache->opened_ns + (int64_t)(part * (double)(now_ns() - cache->opened_ns));
}

static void catch_up(struct counted_thread *thread)
{
    lane_read_log(lane_of(thread), true);
}

static void stop_returns_to(struct counted_thread *thread, remote_address address)
{
    trace_stop_returns_to(cache_of(thread), address);
}

static void adopt(struct counted_thread *thread, struct counted_thread *creator)
{
    lane_read_log(lane_of(creator), true);
    struct registers *registers = thread_change_registers(thread->thread);
    registers_move_syscall(registers, native_pc(creator, registers_pc(registers)));
    registers_set_lane(registers, lane_of(creator)->memory->program_value);
}

static void set_countdown(struct counted_thread *thread, uint32_t countdown, uint64_t calls)
{
    if (lane_of(thread))
        lane_of(thread)->memory->countdowns[countdown] = calls;
}

static void close_thread(struct counted_thread *thread)
{
    if (!lane_of(thread))
        return;
    requests_ignore(lane_of(thread));
    lane_release(lane_of(thread));
}

const struct engine inline_engine = {
    .name = "inline",
    .open_space = open_space,
    .close_space = close_space,
    .forget_region = forget_region,
    .enter = enter,
    .on_trap = on_trap,
    .settle = settle,
    .is_waiting = is_waiting,
    .native_pc = native_pc,
    .leave = leave,
    .watch_every_syscall = watch_every_syscall,
    .recall = recall,
    .catch_up = catch_up,
    .stop_returns_to = stop_returns_to,
    .set_countdown = set_countdown,
    .adopt = adopt,
    .close_thread = close_thread,
    .poll = requests_poll,
    .before_sleep = requests_before_sleep,
};
