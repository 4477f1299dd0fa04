// Keeps the passages of an address space, in the forms that the simulator reads.
#include "sim/passage.h"

#include <string.h>
#include <sys/param.h>

static void add_brief(struct passages *passages, struct passage *passage, const struct brief *brief)
{
    size_t count = passages->all.count, capacity = passages->all.capacity;
    VEC_PUSH(&passages->all, passage);
    if (passages->all.capacity != capacity) {
        struct brief *old = passages->briefs;
        passages->briefs = allocate_aligned(passages->all.capacity * sizeof *old);
        if (old)
            memcpy(passages->briefs, old, count * sizeof *old);
        free_aligned(old);
    }
    passages->briefs[count] = *brief;
}

void passages_open(struct passages *passages, const struct geometry *geometry)
{
    if (passages->geometry)
        return;
    passages->geometry = geometry;
    VEC_PUSH(&passages->line_sets, 0);
    add_brief(passages, POOL_NEW(&passages->pool, struct passage), &(struct brief){0});
}

void passages_free(struct passages *passages)
{
    pool_free(&passages->pool);
    VEC_FREE(&passages->all);
    VEC_FREE(&passages->operands);
    map_free(&passages->line_numbers);
    VEC_FREE(&passages->line_sets);
    free_aligned(passages->briefs);
    phrases_free(&passages->book);
}

static uint32_t number_line(struct passages *passages, uint64_t line)
{
    union map_value *slot = map_slot(&passages->line_numbers, line, 0);
    if (!slot->number) {
        struct sets sets = sets_of(&passages->geometry->levels[LEVEL_L1I]);
        slot->number = passages->line_sets.count;
        VEC_PUSH(&passages->line_sets, first_way_for(&sets, line));
    }
    return slot->number;
}

static void list_fetches(const struct passage_builder *builder, uint64_t line_size,
                         struct fetch *fetches)
{
    uint64_t next = builder->start;
    size_t operand = 0;
    for (uint16_t index = 0, offset = 0; index < builder->instructions;
         offset += builder->lengths[index++]) {
        while (operand < builder->operand_count && builder->operands[operand].instruction < index)
            operand++;
        for (uint64_t end = builder->start + offset + builder->lengths[index]; next < end;) {
            uint64_t first = next;
            next = (first + line_size) & -line_size;
            *fetches++ = (struct fetch){.line = number_line(builder->passages, first / line_size),
                                        .instruction = index,
                                        .offset = offset,
                                        .first = first - builder->start,
                                        .bytes = MIN(next, end) - first,
                                        .words_before = operand < builder->operand_count
                                                            ? builder->operands[operand].word
                                                            : builder->word_count};
        }
    }
}

static void add_operands(const struct passage_builder *builder, struct passage *passage)
{
    struct passages *passages = builder->passages;
    int line_size = (int)passages->geometry->levels[LEVEL_L1D].line_size;
    for (size_t index = 0; index < builder->operand_count; index++) {
        const struct operand *operand = &builder->operands[index];
        int room =
            operand->raw_count ? 0 : MAX(line_size - builder->words[operand->word].size + 1, 0);
        if (!index || operand[-1].word != operand->word)
            passage_labels(passage)[operand->word] = passages->operands.count << OPERAND_SHIFT |
                                                     (operand->series > 1 ? IS_SERIES : 0) |
                                                     MIN(room, MOST_ROOM);
        VEC_PUSH(&passages->operands, *operand);
    }
}

struct passage *passage_finish(struct passage_builder *builder, enum ending ending)
{
    struct passages *passages = builder->passages;
    uint64_t line_size = passages->geometry->levels[LEVEL_L1I].line_size;

    size_t labels = builder->word_count > BRIEF_LABELS ? roundup(builder->word_count, BRIEF_LABELS)
                                                       : builder->word_count;
    size_t lines = (builder->start % line_size + builder->size - 1) / line_size + 1;
    struct passage *passage =
        pool_allocate(&passages->pool, sizeof *passage + lines * sizeof *passage->fetches +
                                           labels * sizeof(word_label));
    uint64_t last =
        builder->place.address + builder->size - builder->lengths[builder->instructions - 1];
    *passage = (struct passage){.start = builder->start,
                                .number = passage_number(builder),
                                .first_operand = passages->operands.count,
                                .size = builder->size,
                                .instructions = builder->instructions,
                                .operand_count = builder->operand_count,
                                .fetch_count = lines,
                                .place = builder->place,
                                .lengths = builder->lengths};
    list_fetches(builder, line_size, passage->fetches);
    add_operands(builder, passage);

    struct brief brief = {.start = builder->start,
                          .end = builder->start + builder->size,
                          .branch = spread_address(last, COUNTER_BITS),
                          .history_mask = ending == ENDS_BRANCH ? UINT16_MAX : 0,
                          .words = builder->word_count,
                          .indirect = ending == ENDS_INDIRECT_JUMP || ending == ENDS_INDIRECT_CALL};
    memcpy(brief.labels, passage_labels(passage),
           MIN(brief.words, BRIEF_LABELS) * sizeof(word_label));
    add_brief(passages, passage, &brief);
    return passage;
}
