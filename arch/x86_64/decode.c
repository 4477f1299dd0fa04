// Classifies x86-64 instructions.
#include "arch/instructions.h"
#include "zydis.h"

enum {
    TRAP_FLAG = 1 << 8,
    OPCODE_PUSHF = 0x9c,
    OPCODE_MOVE_TO_SEGMENT = 0x8e,
    OPCODE_POP_GS = 0xa9
};

static bool decode(const uint8_t *bytes, size_t length, ZydisDecodedInstruction *instruction)
{
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeInstruction(zydis_decoder(), NULL, bytes, length, instruction));
}

static uint8_t flag_bits(ZydisAccessedFlagsMask mask)
{
    return (mask & ZYDIS_CPUFLAG_CF ? 1 : 0) | (mask & ZYDIS_CPUFLAG_PF ? 2 : 0) |
           (mask & ZYDIS_CPUFLAG_AF ? 4 : 0) | (mask & ZYDIS_CPUFLAG_ZF ? 8 : 0) |
           (mask & ZYDIS_CPUFLAG_SF ? 16 : 0) | (mask & ZYDIS_CPUFLAG_OF ? 32 : 0);
}

// A short list, since shifts by zero keep the flags and some CPUs keep the "undefined" ones.
static uint8_t flags_always_set(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_COMISD:
    case ZYDIS_MNEMONIC_COMISS:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_UCOMISD:
    case ZYDIS_MNEMONIC_UCOMISS:
    case ZYDIS_MNEMONIC_VCOMISD:
    case ZYDIS_MNEMONIC_VCOMISS:
    case ZYDIS_MNEMONIC_VUCOMISD:
    case ZYDIS_MNEMONIC_VUCOMISS:
    case ZYDIS_MNEMONIC_XOR:
        return ALL_FLAGS;
    case ZYDIS_MNEMONIC_DEC:
    case ZYDIS_MNEMONIC_INC:
        return ALL_FLAGS & ~flag_bits(ZYDIS_CPUFLAG_CF);
    default:
        return 0;
    }
}

static enum ending ending_of(const ZydisDecodedInstruction *decoded)
{
    bool direct = decoded->raw.imm[0].is_relative;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return direct ? ENDS_BRANCH : ENDS_NONE; // xend is filed here
    case ZYDIS_CATEGORY_UNCOND_BR:
        if (decoded->mnemonic != ZYDIS_MNEMONIC_JMP) // and xabort here
            return ENDS_NONE;
        return direct ? ENDS_JUMP : ENDS_INDIRECT_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return direct ? ENDS_CALL : ENDS_INDIRECT_CALL;
    case ZYDIS_CATEGORY_RET:
        return decoded->mnemonic == ZYDIS_MNEMONIC_RET ? ENDS_RETURN : ENDS_INDIRECT_JUMP;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_SYSCALL ? ENDS_SYSCALL : ENDS_NONE;
    }
}

static bool is_exotic(const ZydisDecodedInstruction *decoded, const struct instruction *instruction)
{
    switch (decoded->mnemonic) {
    // These trap, or go where only the CPU knows.
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_XBEGIN:
    // These can turn alignment checks on.
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
    // Copied code keeps %gs for itself.
    case ZYDIS_MNEMONIC_LGS:
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
    // The simulator must be told where %fs leads.
    case ZYDIS_MNEMONIC_WRFSBASE:
        return true;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP:
        if (decoded->opcode == OPCODE_MOVE_TO_SEGMENT || decoded->opcode == OPCODE_POP_GS)
            return true;
        break;
    default:
        break;
    }
    if (decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS)
        return true;
    // Linkers pad direct calls with an address-size prefix, which means nothing there.
    if (decoded->address_width != 64 && instruction->ending != ENDS_CALL &&
        (instruction->relative || instruction->ending != ENDS_NONE))
        return true;
    if (instruction->ending == ENDS_NONE)
        return false;
    bool narrow = decoded->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE && !decoded->raw.rex.W;
    return narrow || decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

struct instruction instruction_decode(const uint8_t *bytes, size_t available)
{
    ZydisDecodedInstruction decoded;
    if (!decode(bytes, available, &decoded))
        return (struct instruction){.length = 1, .exotic = true, .flags_read = ALL_FLAGS};

    struct instruction instruction = {.length = decoded.length,
                                      .ending = ending_of(&decoded),
                                      .flags_set = flags_always_set(decoded.mnemonic)};
    if (decoded.raw.imm[0].is_relative)
        instruction.displacement = decoded.length + decoded.raw.imm[0].value.s;
    else if (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
        instruction.relative = decoded.raw.disp.offset;
    instruction.exotic = is_exotic(&decoded, &instruction);
    if (instruction.exotic || instruction.ending == ENDS_SYSCALL)
        instruction.flags_read = ALL_FLAGS;
    else if (decoded.cpu_flags)
        instruction.flags_read = flag_bits(decoded.cpu_flags->tested);
    return instruction;
}

// Any store can do that, but no code lives on the stack.
bool instruction_may_change_code(const uint8_t *bytes, size_t length)
{
    struct decoded decoded;
    if (!decode_with_operands(bytes, length, &decoded))
        return true;
    for (int index = 0; index < decoded.instruction.operand_count; index++) {
        const ZydisDecodedOperand *operand = &decoded.operands[index];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
            operand->mem.base != ZYDIS_REGISTER_RSP)
            return true;
    }
    return false;
}

bool instruction_repeats(const uint8_t *bytes, size_t length)
{
    ZydisDecodedInstruction decoded;
    return decode(bytes, length, &decoded) && has_repeat_prefix(&decoded);
}

void instruction_hide_step(struct thread *thread, const uint8_t *bytes, size_t length)
{
    ZydisDecodedInstruction decoded;
    if (bytes[length - 1] != OPCODE_PUSHF || !decode(bytes, length, &decoded) ||
        decoded.meta.category != ZYDIS_CATEGORY_PUSH || decoded.opcode != OPCODE_PUSHF)
        return;
    remote_address top = registers_sp(thread_registers(thread));
    uint16_t flags = 0;
    thread_read(thread, top, &flags, sizeof flags);
    flags &= ~TRAP_FLAG;
    thread_write(thread, top, &flags, sizeof flags);
}

bool instruction_is_syscall_near(struct thread *thread)
{
    return syscall_in_progress(thread_registers(thread)).number != -1;
}

enum trap trap_of_signal(const siginfo_t *signal)
{
    if (signal->si_signo != SIGTRAP)
        return TRAP_NONE;
    if (signal->si_code == SI_KERNEL)
        return TRAP_BY_BREAKPOINT;
    // A step over `int $0x80` reports TRAP_BRKPT.
    return signal->si_code == TRAP_TRACE || signal->si_code == TRAP_BRKPT ? TRAP_BY_STEP
                                                                          : TRAP_NONE;
}
