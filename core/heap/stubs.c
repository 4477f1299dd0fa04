// Runs in the program, around each call of an allocator.
#include <stdatomic.h>

#include "heap/log.h"

// More than any header that an operator new puts before what it got from malloc.
enum { LARGEST_HEADER = 256 };

STUB_INLINE uint64_t word_at(uint64_t address)
{
    return *(const uint64_t *)address;
}

STUB_INLINE const struct step *find_step(const struct space_log *space, uint64_t return_address)
{
    for (size_t index = step_table_start(return_address);; index = (index + 1) % STEP_TABLE_SIZE) {
        uint64_t found = space->steps[index].return_address;
        if (!found || found == return_address)
            return found ? &space->steps[index] : NULL;
    }
}

// Returns false if the tracer has to do it.
STUB_INLINE bool unwind(struct thread_log *log, const struct stub_frame *frame)
{
    uint64_t address = frame->return_address, sp = frame->sp, fp = frame->fp;
    uint32_t depth = 0, kind = STEP_NO_CODE;
    while (address && depth < DEPTH_LIMIT) {
        const struct step *step = find_step(log->space, address);
        kind = step ? step->kind : STEP_ASK;
        if (kind == STEP_ASK) {
            log->question.missing = address;
            return false;
        }
        if (kind != STEP_NO_CODE)
            log->stack.returns[depth++] = address;
        if (kind >= STEP_OUTERMOST)
            break;
        uint64_t cfa = (kind == STEP_FROM_SP ? sp : fp) + step->cfa;
        if (cfa <= sp && kind != STEP_REALIGNED)
            break;
        if (kind == STEP_REALIGNED)
            cfa = word_at(cfa), fp = word_at(fp);
        else if (step->fp_slot)
            fp = word_at(cfa + step->fp_slot);
        address = stub_plain_address(word_at(cfa + step->return_slot));
        sp = cfa;
    }
    log->stack.depth = depth;
    log->stack.truncated = kind != STEP_OUTERMOST;
    return true;
}

STUB_INLINE uint64_t hash_stack(const struct logged_stack *stack, uint64_t salt)
{
    uint64_t hash = salt + stack->truncated;
    for (uint32_t index = 0; index < stack->depth; index++)
        hash = (hash ^ hash >> 32 ^ stack->returns[index]) * HASH_MULTIPLIER;
    return (hash ^ hash >> 32) | UINT64_C(1) << 63;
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
        log->stacks[log->stacks_written++ % STACK_RING] = stack->returns[index];
    return true;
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
    log->records[written % RECORD_RING] =
        (struct record){space->sequence++, kind, brings_stack, stub_clock(), address, size, stack};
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
                   has_stack ? hash_stack(&log->stack, space->salt) : OUTSIDE);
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
