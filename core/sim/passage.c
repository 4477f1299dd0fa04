#include "sim/passage.h"

#include "sim/predictor.h"

enum { MOST_PASSAGES = 1 << (31 - RECORD_SIZE_BITS) };

void passages_free(struct passages *passages)
{
    pool_free(&passages->pool);
    VEC_FREE(&passages->all);
}

void passage_begin(struct passage_builder *builder, struct passages *passages, remote_address start,
                   struct place place, const uint8_t *lengths)
{
    if (passages->all.count == MOST_PASSAGES)
        fail("the program ran more code than luacpi can simulate: the limit is %d blocks in one "
             "process.",
             MOST_PASSAGES);
    builder->passages = passages;
    builder->start = start;
    builder->place = place;
    builder->lengths = lengths;
    builder->instructions = builder->size = builder->capture_count = builder->operand_count = 0;
    builder->words = 1;
}

bool passage_is_full(const struct passage_builder *builder)
{
    return builder->words > RECORD_WORDS - MOST_ACCESS_WORDS ||
           builder->operand_count > COUNT_OF(builder->operands) - MOST_ACCESSES ||
           builder->instructions == MOST_PASSAGE_INSTRUCTIONS;
}

// The word of the record for the value that a register has as the next instruction starts.
static uint8_t word_for(struct passage_builder *builder, uint8_t name)
{
    if (name == NO_REGISTER)
        return 0;
    for (size_t index = 0; index < builder->capture_count; index++)
        if (builder->captures[index].name == name && builder->captures[index].until == STILL_HELD)
            return builder->captures[index].word;
    uint8_t word = builder->words;
    builder->captures[builder->capture_count++] =
        (struct capture){name, word, builder->instructions, STILL_HELD};
    builder->words += register_words(name);
    return word;
}

static void end_captures(struct passage_builder *builder, uint32_t changed)
{
    for (size_t index = 0; index < builder->capture_count; index++) {
        struct capture *capture = &builder->captures[index];
        if (capture->until == STILL_HELD &&
            (capture->name >= GENERAL_REGISTERS || changed >> capture->name & 1))
            capture->until = builder->instructions;
    }
}

struct accesses passage_add(struct passage_builder *builder, const uint8_t *bytes)
{
    uint8_t length = builder->lengths[builder->instructions];
    struct accesses accesses = instruction_accesses(bytes, length, builder->start + builder->size);
    struct operand *added = builder->operands + builder->operand_count;
    for (size_t index = 0; index < accesses.count; index++) {
        struct access access = accesses.items[index];
        access.base = word_for(builder, access.base);
        access.index = word_for(builder, access.index);
        access.mask = word_for(builder, access.mask);
        added[index] = (struct operand){access, builder->instructions, builder->size, NULL};
    }
    end_captures(builder, accesses.changed);
    builder->operand_count += accesses.count;
    builder->instructions++;
    builder->size += length;
    for (size_t index = 0; index < accesses.count; index++)
        if (accesses.items[index].form == ACCESS_STRING)
            added[index].access.index = word_for(builder, accesses.items[index].base);
    return accesses;
}

uint32_t passage_header(const struct passage_builder *builder)
{
    return builder->passages->all.count << RECORD_SIZE_BITS | (builder->words - 1);
}

// Without a base it adds the header, which is known. results_activate adds the thread's base.
static struct quick_operand quicken(const struct access *access, uint32_t header,
                                    uint32_t line_size)
{
    bool is_usual = access->form == ACCESS_PLAIN && access->index_bits == 64 && !access->narrow &&
                    access->size <= line_size;
    return (struct quick_operand){.displacement =
                                      access->displacement - (access->base ? 0 : (int64_t)header),
                                  .room = is_usual ? line_size - access->size + 1 : 0,
                                  .base = access->base,
                                  .index = access->index,
                                  .scale = access->index ? access->scale : 0};
}

static void add_fetches(struct passage *passage, uint64_t line_size)
{
    uint64_t fetched = passage->start;
    for (uint16_t index = 0, offset = 0, operands = 0; index < passage->instructions;
         offset += passage->lengths[index++]) {
        while (operands < passage->operand_count &&
               passage_operands(passage)[operands].instruction < index)
            operands++;
        uint64_t end = passage->start + offset + passage->lengths[index];
        if (end <= fetched)
            continue;
        passage_fetches(passage)[passage->fetch_count++] =
            (struct fetch){index, offset, passage->lengths[index], operands, NULL};
        fetched = (end + line_size - 1) & -line_size;
    }
}

struct passage *passage_finish(struct passage_builder *builder, enum ending ending)
{
    const struct shape *levels = builder->passages->geometry->levels;
    uint64_t line_size = levels[LEVEL_L1I].line_size, offset = builder->start % line_size;
    size_t count = builder->operand_count, lines = (offset + builder->size - 1) / line_size + 1;
    struct passage *passage = pool_allocate(
        &builder->passages->pool,
        sizeof *passage + count * (sizeof(struct quick_operand) + sizeof(struct operand)) +
            lines * sizeof(struct fetch));
    uint64_t last =
        builder->place.address + builder->size - builder->lengths[builder->instructions - 1];

    bool indirect = ending == ENDS_INDIRECT_JUMP || ending == ENDS_INDIRECT_CALL;
    *passage = (struct passage){.start = builder->start,
                                .end = builder->start + builder->size,
                                .code_line = builder->start - offset,
                                .code_way = &no_way,
                                .further_lines = lines - 1,
                                .branch = spread_address(last, COUNTER_BITS),
                                .operand_count = count,
                                .prediction = ending == ENDS_BRANCH ? PREDICT_DIRECTION
                                              : indirect            ? PREDICT_TARGET
                                                                    : PREDICT_NOTHING,
                                .instructions = builder->instructions,
                                .header = passage_header(builder),
                                .place = builder->place,
                                .lengths = builder->lengths};
    struct operand *operands = passage_operands(passage);
    for (size_t index = 0; index < count; index++) {
        operands[index] = builder->operands[index];
        passage->quick[index] =
            quicken(&operands[index].access, passage->header, levels[LEVEL_L1D].line_size);
    }
    add_fetches(passage, line_size);
    VEC_PUSH(&builder->passages->all, passage);
    return passage;
}
