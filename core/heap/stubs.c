// Runs in the program, around each call of an allocator.
#include <stdatomic.h>

#include "heap/log.h"

// More than any header that an operator new puts before what it got from malloc.
enum { LARGEST_HEADER = 256 };
enum { RECORDS_AHEAD = 8 };

STUB_INLINE uint64_t word_at(uint64_t address)
{
    return *(const uint64_t *)address;
}

STUB_INLINE const struct step *find_step(struct thread_log *log, uint64_t return_address)
{
    struct step_entry *recent = &log->recent_steps[return_address % RECENT_STEPS];
    if (atomic_load_explicit(&recent->return_address, memory_order_relaxed) == return_address)
        return &recent->step;
    for (size_t index = step_table_start(return_address);; index = (index + 1) % STEP_TABLE_SIZE) {
        const struct step_entry *entry = &log->space->steps[index];
        uint64_t found = entry->return_address;
        if (!found)
            return NULL;
        if (found == return_address) {
            atomic_store_explicit(&recent->return_address, found, memory_order_relaxed);
            recent->step = entry->step;
            return &recent->step;
        }
    }
}

STUB void heap_set_stack(struct thread_log *log, uint64_t salt, uint32_t kept, uint32_t count,
                         bool truncated)
{
    struct logged_stack *stack = &log->stack;
    uint64_t hash = kept ? stack->frames[kept - 1].hash : salt + truncated;
    for (uint32_t index = 0; index < count; index++) {
        struct walked_frame *frame = &stack->frames[kept + index];
        *frame = log->walked[count - 1 - index];
        frame->hash = hash = (hash ^ hash >> 32 ^ frame->return_address) * GOLDEN_RATIO;
    }
    stack->depth = kept + count;
    stack->truncated = truncated;
    stack->is_reusable = false;
}

STUB_INLINE uint64_t hash_of(const struct logged_stack *stack)
{
    uint64_t hash = stack->depth ? stack->frames[stack->depth - 1].hash : 0;
    return (hash ^ hash >> 32) | UINT64_C(1) << 63;
}

// The last stack has the frame `here` as its `count`th. The rest is the same too if every word that
// its walk depended on is, and those can all be read at once. Returns 0, or else the frames that
// remain in question. The words are read in the walk's order, so each is one that it would read.
STUB_INLINE uint32_t frames_in_doubt(const struct logged_stack *stack, uint32_t count,
                                     const struct walked_frame *here)
{
    for (uint32_t index = count; index-- > 0;) {
        const struct walked_frame *frame = &stack->frames[index];
        if (index + 1 < count && stub_plain_address(word_at(frame->slot)) != frame->return_address)
            return index + 1;
        if (frame->fp &&
            frame->fp != (frame->fp_slot >= here->sp ? word_at(frame->fp_slot) : here->fp))
            return index + 1;
    }
    return 0;
}

// Returns false if the frame pointer leads nowhere.
STUB_INLINE bool take_step(struct walked_frame *here, const struct step *step)
{
    uint64_t cfa = (step->kind == STEP_FROM_SP ? here->sp : here->fp) + step->cfa;
    if (cfa < here->sp)
        return false;
    if (step->kind == STEP_REALIGNED || step->fp_slot) {
        here->fp_slot = step->kind == STEP_REALIGNED ? here->fp : cfa + step->fp_slot;
        here->fp = word_at(here->fp_slot);
    }
    here->sp = step->kind == STEP_REALIGNED ? word_at(cfa) : cfa;
    here->slot = here->sp + step->return_slot;
    here->return_address = stub_plain_address(word_at(here->slot));
    return true;
}

STUB_INLINE void forget_old_code(struct thread_log *log)
{
    if (log->recent_salt == log->space->salt)
        return;
    for (size_t index = 0; log->recent_salt && index < RECENT_STEPS; index++)
        atomic_store_explicit(&log->recent_steps[index].return_address, 0, memory_order_relaxed);
    log->recent_salt = log->space->salt;
    log->stack.is_reusable = false;
}

// The kept frames learn where their values now come from, as far as that lies in the new ones.
STUB_INLINE bool join(struct thread_log *log, uint32_t kept, uint32_t count,
                      const struct walked_frame *here)
{
    struct logged_stack *stack = &log->stack;
    stack->frames[kept - 1].slot = here->slot;
    for (uint32_t index = kept; index-- > 0 && stack->frames[index].fp_slot < here->sp;)
        stack->frames[index].fp_slot = here->fp_slot;
    heap_set_stack(log, log->recent_salt, kept, count, stack->truncated);
    return stack->is_reusable = true;
}

// Walks out until it joins the last stack. Returns false if the tracer has to do it.
STUB_INLINE bool unwind(struct thread_log *log, const struct stub_frame *frame)
{
    forget_old_code(log);
    struct logged_stack *last = &log->stack;
    struct walked_frame here = {
        .return_address = frame->return_address, .sp = frame->sp, .fp = frame->fp};
    uint32_t count = 0, kind = STEP_NO_CODE, outer = last->is_reusable ? last->depth : 0;
    while (here.return_address && count < DEPTH_LIMIT) {
        while (outer && last->frames[outer - 1].sp < here.sp)
            outer--;
        const struct walked_frame *met = &last->frames[outer ? outer - 1 : 0];
        if (outer && met->sp == here.sp && met->return_address == here.return_address &&
            outer + count < DEPTH_LIMIT) {
            uint32_t in_doubt = frames_in_doubt(last, outer, &here);
            if (!in_doubt)
                return join(log, outer, count, &here);
            outer = in_doubt - 1;
        }
        const struct step *step = find_step(log, here.return_address);
        kind = step ? step->kind : STEP_ASK;
        if (kind == STEP_ASK) {
            log->question.missing = here.return_address;
            return false;
        }
        if (kind == STEP_NO_CODE)
            break;
        log->walked[count] = here;
        log->walked[count++].fp = kind == STEP_FROM_FP || kind == STEP_REALIGNED ? here.fp : 0;
        if (kind >= STEP_OUTERMOST || !take_step(&here, step))
            break;
    }
    heap_set_stack(log, log->recent_salt, 0, count, kind != STEP_OUTERMOST);
    last->is_reusable = kind == STEP_OUTERMOST || kind == STEP_NO_FURTHER;
    return true;
}

// Returns whether the stack was new.
STUB_INLINE bool log_stack(struct thread_log *log, uint64_t hash)
{
    uint64_t *known = &log->known_stacks[hash % KNOWN_STACKS];
    if (*known == hash)
        return false;
    *known = hash;
    const struct logged_stack *stack = &log->stack;
    if (log->stacks_written + 1 + stack->depth > log->stacks_read + STACK_RING)
        stub_ask(log);
    log->stacks[log->stacks_written++ % STACK_RING] =
        (uint64_t)stack->depth << 1 | stack->truncated;
    for (uint32_t index = 0; index < stack->depth; index++)
        log->stacks[log->stacks_written++ % STACK_RING] = stack->frames[index].return_address;
    return true;
}

STUB_INLINE uint64_t next_in_sequence(struct space_log *space)
{
    if (space->has_threads)
        return space->sequence++;
    uint64_t number = atomic_load_explicit(&space->sequence, memory_order_relaxed);
    atomic_store_explicit(&space->sequence, number + 1, memory_order_relaxed);
    return number;
}

STUB_INLINE void log_record(struct thread_log *log, struct space_log *space, enum record_kind kind,
                            uint64_t address, uint64_t size, uint64_t stack)
{
    uint64_t written = atomic_load_explicit(&log->records_written, memory_order_relaxed);
    if (written >= log->records_limit) {
        if (written >= log->records_read + RECORD_RING)
            stub_ask(log);
        log->records_limit = log->records_read + RECORD_RING;
    }
    bool brings_stack = stack != OUTSIDE && log_stack(log, stack);
    __builtin_prefetch(&log->records[(written + RECORDS_AHEAD) % RECORD_RING], true);
    log->records[written % RECORD_RING] = (struct record){
        next_in_sequence(space), kind, brings_stack, stub_clock(), address, size, stack};
    atomic_store_explicit(&log->records_written, written + 1, memory_order_release);
}

STUB_INLINE bool resizes(enum allocator allocator)
{
    return allocator == ALLOCATOR_REALLOC || allocator == ALLOCATOR_REALLOCARRAY;
}

// A free within another call is logged all the same, since a new-handler makes such. The tracer
// ignores the blocks that it does not know.
STUB void heap_enter(struct thread_log *log, struct space_log *space, struct stub_frame *frame,
                     enum allocator allocator)
{
    bool takes_block = allocator == ALLOCATOR_FREE || resizes(allocator);
    uint64_t block = takes_block ? frame->arguments[0] : 0;
    bool outermost = frame->sp > log->open_sp;
    frame->notes[0] = outermost;
    if (outermost) {
        log->open_sp = frame->sp;
        log->open_allocator = allocator;
        log->open_block = block;
        log->inner_block = 0;
    }
    if (!block || (!outermost && (allocator != ALLOCATOR_FREE || block == log->open_block)))
        return;
    bool frees = !allocator_size(allocator, frame->arguments);
    log->state.figures.frees += frees && (outermost || log->open_allocator == ALLOCATOR_NEW);
    if (space)
        log_record(log, space, frees ? RECORD_FREE : RECORD_LIFT, block, 0, OUTSIDE);
}

// The compiler may inline an operator new and not its delete, or the reverse. If they only put a
// header on a block from malloc, that block's address is the one that both ways have in common.
STUB_INLINE uint64_t underlying_block(const struct thread_log *log, uint64_t block, uint64_t size)
{
    bool has_header = log->open_allocator == ALLOCATOR_NEW &&
                      block - log->inner_block <= LARGEST_HEADER &&
                      log->inner_size - size <= 2 * (uint64_t)LARGEST_HEADER;
    return has_header ? log->inner_block : block;
}

STUB void heap_leave(struct thread_log *log, struct space_log *space,
                     const struct stub_frame *frame, enum allocator allocator, uint64_t block,
                     bool has_stack)
{
    uint64_t size = allocator_size(allocator, frame->arguments);
    if (!is_outermost(frame)) {
        if (block)
            log->inner_block = block, log->inner_size = size;
        return;
    }
    bool lifted = log->open_block && size;
    if (block) {
        log->state.figures.allocations++;
        log->state.figures.allocated_bytes += size;
        log->state.figures.frees += lifted;
    }
    if (space && (block || lifted))
        log_record(log, space, block ? RECORD_ALLOCATE : RECORD_PUT_BACK,
                   block ? underlying_block(log, block, size) : log->open_block, size,
                   has_stack ? hash_of(&log->stack) : OUTSIDE);
    log->open_sp = 0;
}

STUB void heap_before(void *memory, struct stub_frame *frame, uint64_t argument)
{
    struct thread_log *log = memory;
    heap_enter(log, log->space, frame, argument);
}

STUB void heap_after(void *memory, struct stub_frame *frame, uint64_t argument)
{
    struct thread_log *log = memory;
    uint64_t block = argument == ALLOCATOR_FREE ? 0 : frame->result;
    if (argument == ALLOCATOR_POSIX_MEMALIGN)
        block = (int)frame->result == 0 ? word_at(frame->arguments[0]) : 0;
    bool has_stack = block && log->space && wants_stack(log, frame);
    if (has_stack && !unwind(log, frame)) {
        ask_for_stack(log, frame);
        stub_ask(log);
    }
    heap_leave(log, log->space, frame, argument, block, has_stack);
}
