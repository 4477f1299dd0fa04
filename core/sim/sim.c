// Follows records. The time goes into sim_follow, which deals with what hits in the first levels.
#include "sim/state.h"

#define RARELY(condition) __builtin_expect(condition, false)

struct passage no_passage;

void sim_set_thread_base(struct sim_thread *thread, uint64_t base)
{
    thread->thread_base = base;
}

static inline void predict(struct sim_thread *thread, struct history *history, struct passage *from,
                           remote_address to)
{
    if (from->prediction == PREDICT_DIRECTION)
        from->branch_misses +=
            mispredicts_direction(&thread->predictor, history, from->branch, to != from->end);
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
    if (RARELY(header >> RECORD_SIZE_BITS >= passages->all.count || !record_words(header)))
        fail("the program has damaged the memory that luacpi counts in. Try --engine step.");
    return passages->all.items[header >> RECORD_SIZE_BITS];
}

static void fetch(struct sim_thread *thread, const struct passage *passage, uint32_t offset,
                  uint32_t length)
{
    struct cache_counts missed = {0};
    if (!hierarchy_fetch(&thread->hierarchy, passage->start + offset, length, &missed))
        return;
    struct cache_counts *counts = counts_at(thread, passage, offset);
    counts->l1i_misses++;
    counts->l2_misses += missed.l2_misses;
    counts->ll_misses += missed.ll_misses;
}

// Instruction by instruction, since fetches and data meet in the lower levels.
static void follow_in_order(struct sim_thread *thread, const struct passage *passage,
                            const uint64_t *record, uint32_t instructions)
{
    const struct operand *operands = passage_operands(passage);
    unsigned line_bits = thread->hierarchy.l1i.lru.line_bits;
    uint64_t fetched = UINT64_MAX;
    for (uint32_t index = 0, offset = 0, next = 0; index < instructions; index++) {
        uint32_t length = passage->lengths[index];
        uint64_t last_line = (passage->start + offset + length - 1) >> line_bits;
        if (last_line != fetched)
            fetch(thread, passage, offset, length);
        fetched = last_line;
        offset += length;
        for (; next < passage->operand_count && operands[next].instruction == index; next++)
            follow_operand(thread, passage, next, record, passage->quick[next].counts);
    }
}

void sim_follow_part(struct sim_thread *thread, const uint64_t *record, uint32_t done, bool begun)
{
    struct passage *passage = passage_of(thread->passages, *record);
    sim_arrive(thread, passage->start);
    if (!passage->runs)
        results_activate(thread, passage);
    const struct operand *operands = passage_operands(passage);
    size_t next = 0;
    for (; next < passage->operand_count && operands[next].instruction < done; next++)
        results_add_runs(passage->quick[next].counts, &operands[next].access, 1);
    bool has_moved = begun && next < passage->operand_count && operands[next].instruction == done &&
                     operands[next].access.form == ACCESS_STRING &&
                     record[operands[next].access.base] != record[operands[next].access.index];
    follow_in_order(thread, passage, record, done + has_moved);
}

static inline bool code_hits(struct first_level *l1i, const struct passage *passage,
                             uint64_t *clock)
{
    uint64_t line = passage->start >> l1i->lru.line_bits;
    uint64_t last = (passage->end - 1) >> l1i->lru.line_bits;
    if (!first_level_hits(l1i, line, ++*clock))
        return false;
    while (RARELY(++line < last))
        if (!first_level_hits(l1i, line, ++*clock))
            return false;
    return first_level_hits(l1i, last, ++*clock);
}

const uint64_t *sim_follow(struct sim_thread *thread, const uint64_t *record, const uint64_t *end)
{
    results_mount(thread->sim, thread);
    struct hierarchy *hierarchy = &thread->hierarchy;
    const struct passages passages = *thread->passages;
    const unsigned line_bits = hierarchy->l1d.lru.line_bits;
    const unsigned page_bits = hierarchy->dtlb1.lru.line_bits;
    struct history history = thread->history;
    struct passage *passage = thread->last;
    uint64_t clock = hierarchy->clock;

    for (uint64_t header; record < end; record += record_words(header)) {
        header = *record;
        struct passage *from = passage;
        passage = passage_of(&passages, header);
        predict(thread, &history, from, passage->start);
        if (RARELY(!passage->runs++))
            results_activate(thread, passage);
        if (RARELY(!code_hits(&hierarchy->l1i, passage, &clock))) {
            hierarchy->clock = clock;
            follow_in_order(thread, passage, record, passage->instructions);
            clock = hierarchy->clock;
            continue;
        }
        const struct quick_operand *quick = passage->quick, *last = quick + passage->operand_count;
        for (; quick < last; quick++) {
            uint64_t address =
                record[quick->base] + record[quick->index] * quick->scale + quick->displacement;
            uint64_t line = address >> line_bits;
            clock++;
            if (RARELY((address + quick->reach) >> line_bits != line ||
                       !first_level_hits(&hierarchy->dtlb1, address >> page_bits, clock) ||
                       !first_level_hits(&hierarchy->l1d, line, clock))) {
                hierarchy->clock = clock;
                follow_operand(thread, passage, quick - passage->quick, record, quick->counts);
                clock = hierarchy->clock;
            }
        }
    }
    hierarchy->clock = clock;
    thread->history = history;
    thread->last = passage;
    return record;
}
