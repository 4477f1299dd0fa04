// Copies the instructions that end no span. Those that depend on the PC, or that name x18, become
// a few instructions, which borrow a register that the original does not name.
#include "encode.h"
#include "saved.h"

enum { FIRST_SPARE = 9, PREFETCH_LITERAL = 0xd8 };

static unsigned spare_register(uint32_t word)
{
    // A pair may be named by its first register alone.
    for (unsigned spare = FIRST_SPARE;; spare += 2) {
        unsigned pair = spare >> 1;
        if (field_d(word) >> 1 != pair && field_n(word) >> 1 != pair &&
            field_a(word) >> 1 != pair && field_m(word) >> 1 != pair)
            return spare;
    }
}

static remote_address operand_address(struct original instruction)
{
    uint32_t word = word_at(instruction.bytes);
    return is_address(word) ? address_made_by(word, instruction.address)
                            : instruction.address + offset_of(word);
}

bool emit_can_move(const struct emitter *emitter, struct original instruction)
{
    return instruction.relative == COPY_PLAIN || instruction.relative == COPY_LANE_REGISTER ||
           is_near(emitter, operand_address(instruction));
}

size_t emit_copied_size(struct original instruction)
{
    static const size_t words[] = {[COPY_PLAIN] = 1,
                                   [COPY_PAGE_ADDRESS] = 1,
                                   [COPY_ADDRESS] = 5,
                                   [COPY_LITERAL] = 6,
                                   [COPY_LANE_REGISTER] = 7};
    return words[instruction.relative] * WORD;
}

static void assign(struct emitter *emitter, unsigned to, unsigned from)
{
    if (to == LANE)
        store(emitter, from, LANE, LANE_PROGRAM_VALUE);
    else
        move(emitter, to, from);
}

// The same load as the literal form, through a register.
static void load_literal(struct emitter *emitter, uint32_t word, unsigned spare)
{
    static const uint32_t general[] = {0xb9400000, 0xf9400000, 0xb9800000, 0xf9800000};
    static const uint32_t vector[] = {0xbd400000, 0xfd400000, 0x3dc00000, 0};
    bool is_vector = bits(word, 26, 26), direct = is_vector || word >> 24 == PREFETCH_LITERAL;
    access_memory(emitter, (is_vector ? vector : general)[bits(word, 31, 30)],
                  direct ? field_d(word) : spare, spare, 0);
    if (direct)
        put(emitter, OP_NOP);
    else
        assign(emitter, field_d(word), spare);
}

static void run_with_lane_register(struct emitter *emitter, uint32_t word, unsigned spare)
{
    move(emitter, spare, LANE);
    load(emitter, LANE, spare, LANE_PROGRAM_VALUE);
    put(emitter, word);
    store(emitter, LANE, spare, LANE_PROGRAM_VALUE);
    move(emitter, LANE, spare);
}

void emit_copy(struct emitter *emitter, struct original instruction)
{
    uint32_t word = word_at(instruction.bytes);
    if (instruction.relative == COPY_PLAIN)
        return put(emitter, word);
    if (instruction.relative == COPY_PAGE_ADDRESS)
        return load_page(emitter, field_d(word), operand_address(instruction));

    unsigned spare = spare_register(word);
    store(emitter, spare, LANE, SAVED_SPARE);
    if (instruction.relative == COPY_LANE_REGISTER) {
        run_with_lane_register(emitter, word, spare);
    } else {
        load_near_address(emitter, spare, operand_address(instruction));
        if (instruction.relative == COPY_LITERAL)
            load_literal(emitter, word, spare);
        else
            assign(emitter, field_d(word), spare);
    }
    load(emitter, spare, LANE, SAVED_SPARE);
}

// A branch faults here only where the CPU refuses its signature, with x16 and x17 borrowed.
void emit_undo(const struct original *instruction, const struct lane_memory *lane,
               struct registers *registers)
{
    unsigned long long *general = registers->user.regs;
    if (!instruction || is_register_branch(word_at(instruction->bytes))) {
        memcpy(&general[X16], &lane->saved[SAVED_X16_X17 / sizeof *general], 2 * sizeof *general);
        return;
    }
    unsigned spare = spare_register(word_at(instruction->bytes));
    if (instruction->relative == COPY_LANE_REGISTER)
        general[LANE] = general[spare];
    general[spare] = lane->saved[SAVED_SPARE / sizeof *general];
}
