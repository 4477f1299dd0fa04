// Classifies A64 instructions.
#include "arch/instructions.h"
#include "fields.h"

enum { USES_D = 1, USES_N = 2, USES_A = 4, USES_M = 8, USES_ALL = 15 };
enum { CONDITION_ALWAYS = 14 };

static unsigned fields_of_immediate(uint32_t word)
{
    enum { MOVE_WIDE = 5, EXTRACT = 7 };
    unsigned group = bits(word, 25, 23);
    return group == MOVE_WIDE ? USES_D : USES_D | USES_N | (group == EXTRACT ? USES_M : 0);
}

static unsigned fields_of_memory_access(uint32_t word)
{
    enum { STRUCTURES = 0, PAIR = 2, SINGLE = 3 };
    unsigned group = bits(word, 29, 28);
    bool vector = bits(word, 26, 26);
    if (group == PAIR)
        return USES_N | (vector ? 0 : USES_D | USES_A);
    if (group != SINGLE)
        return vector && group == STRUCTURES ? USES_N | USES_M : USES_ALL;
    bool second_register = !bits(word, 24, 24) && bits(word, 21, 21);
    return USES_N | (vector ? 0 : USES_D) | (second_register ? USES_M : 0);
}

// Only conversions and copies between lanes name general registers.
static unsigned fields_of_vector(uint32_t word)
{
    bool converts =
        (word & 0x5f000000) == 0x1e000000 && (!bits(word, 21, 21) || !bits(word, 15, 10));
    bool copies = (word & 0x9fe08400) == 0x0e000400;
    return converts || copies ? USES_D | USES_N : 0;
}

// The fields that may name a general register. Saying too many costs only time.
static unsigned register_fields(uint32_t word)
{
    unsigned group = bits(word, 28, 25);
    if (group >> 1 == 4)
        return fields_of_immediate(word);
    if (group >> 1 == 5) // system instructions
        return USES_D;
    if ((group & 5) == 4)
        return fields_of_memory_access(word);
    if ((group & 7) == 5)
        return USES_D | USES_N | USES_M | (bits(word, 28, 24) == 0x1b ? USES_A : 0);
    if ((group & 7) == 7)
        return fields_of_vector(word);
    return USES_D | USES_N | USES_M; // SVE and SME
}

static bool may_name_lane_register(uint32_t word)
{
    unsigned naming = (field_d(word) == LANE_REGISTER ? USES_D : 0) |
                      (field_n(word) == LANE_REGISTER ? USES_N : 0) |
                      (field_a(word) == LANE_REGISTER ? USES_A : 0) |
                      (field_m(word) == LANE_REGISTER ? USES_M : 0);
    return naming & register_fields(word);
}

static enum relocation relocation_of(uint32_t word)
{
    if (is_address(word))
        return bits(word, 31, 31) && field_d(word) != LANE_REGISTER ? COPY_PAGE_ADDRESS
                                                                    : COPY_ADDRESS;
    if (is_literal_load(word))
        return COPY_LITERAL;
    return may_name_lane_register(word) ? COPY_LANE_REGISTER : COPY_PLAIN;
}

// Exceptions, and whatever else the architecture files among the branches, now or later.
static bool is_exotic(uint32_t word)
{
    bool among_branches = bits(word, 28, 26) == 5, system = bits(word, 31, 24) == 0xd5;
    bool undefined = bits(word, 31, 16) == 0 || (is_literal_load(word) && word >> 26 == 0x37);
    return (among_branches && !system) || undefined;
}

struct instruction instruction_decode(const uint8_t *bytes, size_t available)
{
    static const enum ending register_endings[] = {[BRANCH_JUMP] = ENDS_INDIRECT_JUMP,
                                                   [BRANCH_CALL] = ENDS_INDIRECT_CALL,
                                                   [BRANCH_RETURN] = ENDS_RETURN,
                                                   [BRANCH_OTHER] = ENDS_INDIRECT_JUMP};
    CHECK(available >= LONGEST_INSTRUCTION);
    uint32_t word = word_at(bytes);
    struct instruction instruction = {.length = LONGEST_INSTRUCTION};
    if (is_direct_branch(word)) {
        instruction.ending = bits(word, 31, 31) ? ENDS_CALL : ENDS_JUMP;
        instruction.displacement = offset_of(word);
    } else if (is_flag_branch(word) || is_zero_branch(word) || is_bit_branch(word)) {
        bool always = is_flag_branch(word) && bits(word, 3, 0) >= CONDITION_ALWAYS;
        instruction.ending = always ? ENDS_JUMP : ENDS_BRANCH;
        instruction.displacement = offset_of(word);
    } else if (is_register_branch(word)) {
        instruction.ending = register_endings[register_branch_of(word).kind];
        instruction.exotic = register_branch_of(word).kind == BRANCH_OTHER;
    } else if (is_svc(word)) {
        instruction.ending = ENDS_SYSCALL;
    } else if (is_exotic(word)) {
        instruction.exotic = true;
    } else {
        instruction.relative = relocation_of(word);
        instruction.exclusive = is_exclusive(word) || is_clear_exclusive(word);
    }
    return instruction;
}

// New code is sure to be seen only after an isb.
bool instruction_may_change_code(const uint8_t *bytes, size_t length)
{
    (void)length;
    return (word_at(bytes) & 0xfffff0ff) == 0xd50330df;
}

bool instruction_repeats(const uint8_t *bytes, size_t length)
{
    (void)bytes, (void)length;
    return false;
}

void instruction_hide_step(struct thread *thread, const uint8_t *bytes, size_t length)
{
    (void)thread, (void)bytes, (void)length;
}

enum trap trap_of_signal(const siginfo_t *signal)
{
    if (signal->si_signo != SIGTRAP)
        return TRAP_NONE;
    if (signal->si_code == TRAP_BRKPT)
        return TRAP_BY_BREAKPOINT;
    return signal->si_code == TRAP_TRACE ? TRAP_BY_STEP : TRAP_NONE;
}

// Before the stop for a signal, the kernel forgets the call, and steps back if it is to restart.
bool instruction_is_syscall_near(struct thread *thread)
{
    uint32_t words[2] = {0};
    thread_read(thread, registers_pc(thread_registers(thread)) - sizeof *words, words,
                sizeof words);
    return is_svc(words[0]) || is_svc(words[1]);
}
