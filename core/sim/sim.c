// Follows records. The time goes into sim_follow, which deals with what hits in the first levels.
#include "sim/state.h"

#define RARELY(condition) __builtin_expect(condition, false)

enum { READ_AHEAD = 128 }; // words

struct passage no_passage;

static inline void predict(struct sim_thread *thread, struct history *history, struct passage *from,
                           remote_address to)
{
    if (__builtin_expect(from->prediction == PREDICT_DIRECTION, true))
        from->branch_misses += (int64_t)mispredicts_direction(&thread->predictor, history,
                                                              from->branch, to != from->end);
    else if (from->prediction == PREDICT_TARGET)
        from->branch_misses += mispredicts_target(&thread->predictor, history, from->branch, to);
}

void sim_arrive(struct sim_thread *thread, remote_address address)
{
    results_mount(thread->sim, thread);
    predict(thread, &thread->history, thread->last, address);
    thread->last = &no_passage;
}

static inline struct passage *passage_of(const struct passages *passages, uint64_t header)
{
    if (RARELY(header >> RECORD_SIZE_BITS >= passages->all.count))
        fail("the program has damaged the memory that luacpi counts in. Try --engine step.");
    return passages->all.items[header >> RECORD_SIZE_BITS];
}

static inline uint64_t quick_address(const struct quick_operand *quick, const uint64_t *record)
{
    return record[quick->base] + record[quick->index] * quick->scale + quick->displacement;
}

__attribute__((noinline)) static uint64_t find_data(struct sim_thread *thread,
                                                    const struct passage *passage,
                                                    const struct quick_operand *quick,
                                                    const uint64_t *record, uint64_t clock)
{
    const struct operand *operand = passage_operands(passage) + (quick - passage->quick);
    thread->hierarchy.clock = clock;
    if (quick->room)
        hierarchy_access(&thread->hierarchy, quick_address(quick, record), operand->access.size,
                         operand->counts);
    else
        follow_operand(thread, passage, quick - passage->quick, record);
    return thread->hierarchy.clock;
}

// Takes and returns the hierarchy's clock, which thus stays in a register.
static inline uint64_t follow_operands(struct sim_thread *thread, const struct passage *passage,
                                       size_t first, size_t end, const uint64_t *record,
                                       uint64_t clock)
{
    const struct quick_operand *quick = passage->quick + first;
    for (size_t left = end - first; left; left--, quick++) {
        uint64_t address = quick_address(quick, record);
        struct way *way = *hint_for(&thread->hierarchy.l1d, address);
        if (RARELY(address - way->start >= quick->room))
            clock = find_data(thread, passage, quick, record, clock);
        else
            way->used = clock += TICK;
    }
    return clock;
}

static void follow_fetch(struct sim_thread *thread, const struct passage *passage,
                         struct fetch *fetch)
{
    unsigned missed =
        hierarchy_fetch(&thread->hierarchy, passage->start + fetch->offset, fetch->length);
    if (!missed)
        return;
    if (!fetch->counts)
        fetch->counts = counts_at(thread, passage, fetch->offset);
    fetch->counts->l1i_misses++;
    count_lower_misses(fetch->counts, missed);
}

// Fetches and data meet in the lower levels, so their order matters.
static void follow_in_order(struct sim_thread *thread, const struct passage *passage,
                            const uint64_t *record, uint32_t instructions, size_t operands)
{
    uint64_t *clock = &thread->hierarchy.clock;
    size_t next = 0;
    for (struct fetch *fetch = passage_fetches(passage), *end = fetch + passage->fetch_count;
         fetch < end && fetch->instruction < instructions; fetch++) {
        *clock = follow_operands(thread, passage, next, fetch->operands_before, record, *clock);
        next = fetch->operands_before;
        follow_fetch(thread, passage, fetch);
    }
    *clock = follow_operands(thread, passage, next, operands, record, *clock);
}

void sim_follow_part(struct sim_thread *thread, const uint64_t *record, uint32_t done, bool begun)
{
    struct passage *passage = passage_of(thread->passages, *record);
    sim_arrive(thread, passage->start);
    results_activate(thread, passage);
    const struct operand *operands = passage_operands(passage);
    size_t next = 0;
    for (; next < passage->operand_count && operands[next].instruction < done; next++)
        results_add_runs(operands[next].counts, &operands[next].access, 1);
    bool has_moved = begun && next < passage->operand_count && operands[next].instruction == done &&
                     operands[next].access.form == ACCESS_STRING &&
                     record[operands[next].access.base] != record[operands[next].access.index];
    while (next < passage->operand_count && operands[next].instruction < done + has_moved)
        next++;
    follow_in_order(thread, passage, record, done + has_moved, next);
}

// Uses a passage's lines of code from this one on, as far as they have hints.
static inline bool code_hits(struct first_level *l1i, const struct passage *passage, uint64_t line,
                             uint64_t *clock)
{
    do {
        struct way *way = *hint_for(l1i, line);
        if (RARELY(way->start != line))
            return false;
        way->used = *clock += TICK;
        line += UINT64_C(1) << l1i->sets.line_bits;
    } while (RARELY(line < passage->end));
    return true;
}

// For a passage whose code is not where it was. Returns whether its operands are still to do.
__attribute__((noinline)) static bool find_code(struct sim_thread *thread, struct passage *passage,
                                                const uint64_t *record)
{
    struct first_level *l1i = &thread->hierarchy.l1i;
    results_activate(thread, passage);
    bool hits = code_hits(l1i, passage, passage->code_line, &thread->hierarchy.clock);
    if (!hits)
        follow_in_order(thread, passage, record, passage->instructions, passage->operand_count);
    passage->code_way = *hint_for(l1i, passage->start);
    return hits;
}

const uint64_t *sim_follow(struct sim_thread *thread, const uint64_t *record, const uint64_t *end)
{
    results_mount(thread->sim, thread);
    struct hierarchy *hierarchy = &thread->hierarchy;
    const struct passages passages = *thread->passages;
    const uint64_t code_line_size = UINT64_C(1) << hierarchy->l1i.sets.line_bits;
    struct history history = thread->history;
    struct passage *passage = thread->last;
    uint64_t clock = hierarchy->clock;

    for (; record < end; record += record_words(*record)) {
        __builtin_prefetch(record + READ_AHEAD); // from the core that wrote it
        struct passage *from = passage;
        passage = passage_of(&passages, *record);
        predict(thread, &history, from, passage->start);
        passage->runs++;

        bool hits = passage->code_way->start == passage->code_line;
        if (!RARELY(!hits)) {
            passage->code_way->used = clock += TICK;
            hits = !passage->further_lines ||
                   code_hits(&hierarchy->l1i, passage, passage->code_line + code_line_size, &clock);
        }
        if (RARELY(!hits)) {
            hierarchy->clock = clock;
            hits = find_code(thread, passage, record);
            clock = hierarchy->clock;
            if (!hits)
                continue;
        }

        clock = follow_operands(thread, passage, 0, passage->operand_count, record, clock);
    }
    hierarchy->clock = clock;
    thread->history = history;
    thread->last = passage;
    return record;
}
