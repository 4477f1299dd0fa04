// Works out, an instruction at a time, what a passage must feed the simulator.
#include "sim/passage.h"

enum { MOST_OPERANDS = 1 << (32 - OPERAND_SHIFT) };

void passage_begin(struct passage_builder *builder, struct passages *passages, remote_address start,
                   struct place place, const uint8_t *lengths)
{
    if (passages->operands.count > MOST_OPERANDS - COUNT_OF(builder->operands))
        fail("the program ran more code than luacpi can simulate: the limit is %d memory operands "
             "in one process.",
             MOST_OPERANDS);
    builder->passages = passages;
    builder->start = start;
    builder->place = place;
    builder->lengths = lengths;
    builder->instructions = builder->size = 0;
    builder->capture_count = builder->operand_count = builder->word_count = 0;
    builder->record_words = FIRST_CAPTURED_WORD;
    builder->moved_word = NO_WORD;
}

bool passage_is_full(const struct passage_builder *builder)
{
    return builder->record_words > RECORD_WORDS - MOST_ACCESS_WORDS ||
           builder->word_count > MOST_PASSAGE_WORDS - MOST_ACCESS_WORDS ||
           builder->operand_count > COUNT_OF(builder->operands) - MOST_ACCESSES ||
           builder->instructions == MOST_PASSAGE_INSTRUCTIONS;
}

// The word of the record, from `lowest` on, for a register's value as the next instruction starts.
static uint8_t word_for(struct passage_builder *builder, uint8_t name, uint8_t lowest)
{
    if (name == NO_REGISTER)
        return NO_WORD;
    for (size_t index = 0; index < builder->capture_count; index++) {
        const struct capture *capture = &builder->captures[index];
        if (capture->name == name && capture->until == STILL_HELD && capture->word >= lowest)
            return capture->word;
    }
    uint8_t word = builder->record_words;
    builder->captures[builder->capture_count++] =
        (struct capture){name, word, builder->instructions, STILL_HELD};
    builder->record_words += register_words(name);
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

// Whether its address is a sum that the program can work out in an instruction or two.
static bool is_usual(const struct access *access)
{
    bool has_both = access->base != NO_REGISTER && access->index != NO_REGISTER;
    return access->form == ACCESS_PLAIN && access->index_bits >= 32 && !access->narrow &&
           !(access->thread_local && has_both);
}

// How far one access lies beyond another, up or down, or 0 unless they have the same base alone.
static int64_t distance(const struct operand *from, const struct operand *to)
{
    const struct access *one = &from->access, *other = &to->access;
    int64_t apart = other->displacement - one->displacement;
    bool alike = !from->raw_count && one->base == other->base && !one->index && !other->index;
    return alike && (apart >= one->size || -apart >= other->size) ? apart : 0;
}

static uint64_t last_byte_of(const struct passage_builder *builder, const struct operand *operand)
{
    return builder->start + operand->offset + builder->lengths[operand->instruction] - 1;
}

// Accesses that go one way, as pushes do, within the length of a line, all hit if the first and the
// last do. Returns the first operand of the last word, if this one can take that over.
static struct operand *series_for(const struct passage_builder *builder, struct operand *operand)
{
    if (operand == builder->operands || !operand[-1].word)
        return NULL;
    struct operand *first = operand - 1;
    while (first[-1].word == first->word)
        first--;
    const struct operand *before = first - 1;
    int64_t opening = distance(before, first), step = distance(operand - 1, operand);
    if (!opening || !step || (opening > 0) != (step > 0))
        return NULL;
    int64_t span = distance(before, operand);
    int64_t length = span > 0 ? span + operand->access.size : before->access.size - span;
    const struct shape *levels = builder->passages->geometry->levels;
    bool is_fetched = (last_byte_of(builder, first) ^ last_byte_of(builder, operand)) <
                      levels[LEVEL_L1I].line_size;
    return is_fetched && length <= levels[LEVEL_L1D].line_size ? first : NULL;
}

static void feed_address(struct passage_builder *builder, struct operand *operand)
{
    struct access *access = &operand->access;
    if (access->thread_local && access->base) {
        access->index = THREAD_BASE_WORD;
        access->scale = 1;
    } else if (access->thread_local) {
        access->base = THREAD_BASE_WORD;
    }
    access->thread_local = false;
    struct operand *first = series_for(builder, operand);
    operand->word = first ? first->word : builder->word_count++;
    (first ? first : operand)->series++;
    builder->words[operand->word] = *access;
}

static void feed_registers(struct passage_builder *builder, struct operand *operands, size_t count,
                           uint8_t first)
{
    for (size_t index = 0; index < count; index++)
        if (operands[index].access.form == ACCESS_STRING)
            operands[index].access.index = word_for(builder, operands[index].access.index, first);
    builder->record_words += builder->record_words == first;
    for (size_t index = 0; index < count; index++) {
        operands[index].word = builder->word_count;
        operands[index].raw_first = first;
        operands[index].raw_count = builder->record_words - first;
        operands[index].series = count;
    }
    for (uint8_t word = first; word < builder->record_words; word++)
        builder->words[builder->word_count++] = (struct access){.base = word};
}

// One capture serves through pushes and pops.
static void follow_stack(struct passage_builder *builder, const struct accesses *accesses)
{
    if (!accesses->stack_moved && accesses->changed >> stack_pointer_name & 1)
        builder->moved_word = NO_WORD;
    if (accesses->stack_moved && !builder->moved_word) {
        builder->moved_word = word_for(builder, stack_pointer_name, NO_WORD);
        builder->moved = 0;
    }
    builder->moved += accesses->stack_moved;
}

struct accesses passage_add(struct passage_builder *builder, const uint8_t *bytes)
{
    uint8_t length = builder->lengths[builder->instructions];
    struct accesses accesses = instruction_accesses(bytes, length, builder->start + builder->size);
    bool usual = true;
    for (size_t index = 0; index < accesses.count; index++)
        usual &= is_usual(&accesses.items[index]);

    struct operand *added = builder->operands + builder->operand_count;
    uint8_t lowest = usual ? NO_WORD : builder->record_words;
    for (size_t index = 0; index < accesses.count; index++) {
        struct access access = accesses.items[index];
        access.index =
            access.form == ACCESS_STRING ? access.base : word_for(builder, access.index, lowest);
        bool has_moved = usual && access.base == stack_pointer_name && builder->moved_word &&
                         llabs(access.displacement) < INT16_MAX;
        access.displacement += has_moved ? builder->moved : 0;
        access.base = has_moved ? builder->moved_word : word_for(builder, access.base, lowest);
        access.mask = word_for(builder, access.mask, lowest);
        added[index] = (struct operand){
            .access = access, .instruction = builder->instructions, .offset = builder->size};
        if (usual)
            feed_address(builder, &added[index]);
    }
    follow_stack(builder, &accesses);
    end_captures(builder, accesses.changed);
    builder->operand_count += accesses.count;
    builder->instructions++;
    builder->size += length;
    if (!usual)
        feed_registers(builder, added, accesses.count, lowest);
    return accesses;
}

uint32_t passage_number(const struct passage_builder *builder)
{
    return builder->passages->all.count;
}
