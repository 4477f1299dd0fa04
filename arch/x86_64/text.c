// Zydis knows more instructions, and what they do. Capstone's AT&T text is nearer to objdump's.
#include <string.h>

#include "arch/text.h"
#include "zydis.h"

static const char *category_of_group(ZydisInstructionCategory group)
{
    switch (group) {
    case ZYDIS_CATEGORY_COND_BR:
        return "branch";
    case ZYDIS_CATEGORY_UNCOND_BR:
        return "jump";
    case ZYDIS_CATEGORY_CALL:
        return "call";
    case ZYDIS_CATEGORY_RET:
        return "return";
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_CET:
        return "nop";
    case ZYDIS_CATEGORY_PUSH:
    case ZYDIS_CATEGORY_POP:
    case ZYDIS_CATEGORY_PREFETCH:
        return "move";
    case ZYDIS_CATEGORY_STRINGOP:
        return "string";
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
        return "system";
    case ZYDIS_CATEGORY_X87_ALU:
    case ZYDIS_CATEGORY_FCMOV:
        return "float";
    default:
        return NULL;
    }
}

static bool uses_vector_registers(const struct decoded *decoded)
{
    for (int index = 0; index < decoded->instruction.operand_count; index++) {
        if (decoded->operands[index].type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        ZydisRegisterClass class = ZydisRegisterGetClass(decoded->operands[index].reg.value);
        if (class == ZYDIS_REGCLASS_MMX || class == ZYDIS_REGCLASS_XMM ||
            class == ZYDIS_REGCLASS_YMM || class == ZYDIS_REGCLASS_ZMM ||
            class == ZYDIS_REGCLASS_MASK || class == ZYDIS_REGCLASS_TMM)
            return true;
    }
    return decoded->instruction.mnemonic == ZYDIS_MNEMONIC_VZEROUPPER;
}

// addss, vfmadd231sd and cvttsd2si are; pminsd is not.
static bool is_scalar_float(const char *mnemonic)
{
    if (mnemonic_in(mnemonic, "p* vp* vbroadcast*"))
        return false;
    const char *ending = mnemonic + strlen(mnemonic) - 2;
    return mnemonic_in(ending, "ss sd sh") || strstr(mnemonic, "ss2") || strstr(mnemonic, "sd2");
}

static const char *category_of(const struct decoded *decoded, bool stores)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    const char *category = category_of_group(instruction->meta.category);
    const char *mnemonic = ZydisMnemonicGetString(instruction->mnemonic);
    if (category)
        return category;
    if (instruction->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
        (stores && instruction->mnemonic == ZYDIS_MNEMONIC_XCHG))
        return "atomic";
    if (uses_vector_registers(decoded))
        return is_scalar_float(mnemonic) ? "float" : "vector";
    if (instruction->meta.category == ZYDIS_CATEGORY_DATAXFER || mnemonic_in(mnemonic, "leave"))
        return "move";
    if (mnemonic_in(mnemonic, "mfence lfence sfence pause"))
        return "atomic";
    return mnemonic_in(mnemonic, "cpuid ud2 clflush*") ? "system" : "integer";
}

static void describe(const struct decoded *decoded, struct disassembly *result)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    for (int index = 0; index < instruction->operand_count; index++) {
        const ZydisDecodedOperand *operand = &decoded->operands[index];
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY ||
            operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN ||
            instruction->mnemonic == ZYDIS_MNEMONIC_NOP)
            continue;
        result->loads |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ;
        result->stores |= operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    }
    result->repeats = has_repeat_prefix(instruction);
    result->category = category_of(decoded, result->stores);
}

// Zydis adds an operand size that the registers already give: "vmovdqu64z".
static void drop_size_suffix(const struct decoded *decoded, char *text)
{
    const char *mnemonic = ZydisMnemonicGetString(decoded->instruction.mnemonic);
    char *suffix = text + strlen(mnemonic), *operands = strchrnul(text, ' ');
    if (uses_vector_registers(decoded) && operands == suffix + 1)
        memmove(suffix, operands, strlen(operands) + 1);
}

static bool zydis_text(const struct decoded *decoded, uint64_t address, struct disassembly *result)
{
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
    formatter.hex_uppercase = false;
    formatter.force_relative_riprel = true;
    formatter.addr_padding_absolute = formatter.disp_padding = formatter.imm_padding =
        ZYDIS_PADDING_DISABLED;
    ZyanStatus status =
        ZydisFormatterFormatInstruction(&formatter, &decoded->instruction, decoded->operands,
                                        decoded->instruction.operand_count_visible, result->text,
                                        sizeof result->text, address, NULL);
    drop_size_suffix(decoded, result->text);
    return ZYAN_SUCCESS(status);
}

bool x86_64_disassemble(const uint8_t *bytes, size_t length, uint64_t address,
                        struct disassembly *result)
{
    static struct capstone capstone = {
        .arch = CS_ARCH_X86, .mode = CS_MODE_64, .syntax = CS_OPT_SYNTAX_ATT};
    const cs_insn *known = capstone_text(&capstone, bytes, length, address, result);
    struct decoded decoded;
    if (!decode_with_operands(bytes, length, &decoded))
        return known;
    describe(&decoded, result);
    // Capstone 4 scales some AVX-512 displacements wrongly.
    bool trusted = known && known->size == decoded.instruction.length &&
                   decoded.instruction.encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX;
    return trusted || zydis_text(&decoded, address, result);
}
