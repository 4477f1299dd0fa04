// The memory operands of x86-64 instructions, hidden ones included.
#include "arch/accesses.h"

#include "wide_registers.h"
#include "zydis.h"

static uint8_t name_of(ZydisRegister name)
{
    switch (ZydisRegisterGetClass(name)) {
    case ZYDIS_REGCLASS_GPR8:
    case ZYDIS_REGCLASS_GPR16:
    case ZYDIS_REGCLASS_GPR32:
    case ZYDIS_REGCLASS_GPR64:
        return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name) -
               ZYDIS_REGISTER_RAX;
    case ZYDIS_REGCLASS_XMM:
        return CLASS_XMM + (name - ZYDIS_REGISTER_XMM0);
    case ZYDIS_REGCLASS_YMM:
        return CLASS_YMM + (name - ZYDIS_REGISTER_YMM0);
    case ZYDIS_REGCLASS_ZMM:
        return CLASS_ZMM + (name - ZYDIS_REGISTER_ZMM0);
    case ZYDIS_REGCLASS_MASK:
        return CLASS_MASK + (name - ZYDIS_REGISTER_K0);
    default:
        return NO_REGISTER;
    }
}

// Hints name memory without reading it.
static bool is_hint(const ZydisDecodedInstruction *instruction)
{
    switch (instruction->meta.category) {
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_MPX:
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_WIDENOP:
        return true;
    default:
        return instruction->mnemonic == ZYDIS_MNEMONIC_CLFLUSH;
    }
}

// The mask of AVX2's gathers and masked moves is the sign of each element of a vector.
static void mask_by_vector(struct access *access, ZydisRegister mask)
{
    access->mask = name_of(mask);
    access->mask_stride = access->size * 8;
}

static void add_mask(struct access *access, const struct decoded *decoded,
                     const ZydisDecodedOperand *operand)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    ZydisMnemonic mnemonic = instruction->mnemonic;
    bool by_vector = mnemonic == ZYDIS_MNEMONIC_VMASKMOVPS ||
                     mnemonic == ZYDIS_MNEMONIC_VMASKMOVPD ||
                     mnemonic == ZYDIS_MNEMONIC_VPMASKMOVD || mnemonic == ZYDIS_MNEMONIC_VPMASKMOVQ;
    // Only in these classes does the mask keep an element of memory from being touched.
    ZydisExceptionClass class = instruction->meta.exception_class;
    bool by_mask = instruction->avx.mask.reg > ZYDIS_REGISTER_K0 &&
                   !instruction->avx.broadcast.mode &&
                   (class == ZYDIS_EXCEPTION_CLASS_E1 || class == ZYDIS_EXCEPTION_CLASS_E2 ||
                    class == ZYDIS_EXCEPTION_CLASS_E4);
    bool packs = instruction->meta.category == ZYDIS_CATEGORY_COMPRESS ||
                 instruction->meta.category == ZYDIS_CATEGORY_EXPAND;
    if ((!by_vector && !by_mask) || packs || operand->element_size < 8)
        return;
    access->form = ACCESS_MASKED;
    access->size = operand->element_size / 8;
    access->elements = operand->element_count;
    access->mask = name_of(instruction->avx.mask.reg);
    if (by_vector)
        mask_by_vector(access, decoded->operands[1].reg.value);
}

static void make_gather(struct access *access, const struct decoded *decoded)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    access->form = ACCESS_GATHER;
    access->index_signed = true;
    access->index_bits = instruction->opcode & 1 ? 64 : 32;
    unsigned data_bits = access->size * 8;
    access->elements = instruction->avx.vector_length /
                       (data_bits > access->index_bits ? data_bits : access->index_bits);
    access->mask = name_of(instruction->avx.mask.reg);
    if (instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
        mask_by_vector(access, decoded->operands[2].reg.value);
}

static struct access access_of(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                               remote_address next)
{
    const ZydisDecodedInstruction *instruction = &decoded->instruction;
    ZydisRegister base = operand->mem.base;
    bool on_stack = base == ZYDIS_REGISTER_RSP;
    struct access access = {.displacement = operand->mem.disp.value,
                            .size = operand->size >= 8 ? operand->size / 8 : 1,
                            .base = name_of(base),
                            .index = name_of(operand->mem.index),
                            .mask = NO_REGISTER,
                            .scale = operand->mem.scale,
                            .index_bits = 64,
                            .mask_stride = 1,
                            .writes = !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ),
                            .narrow = instruction->address_width == 32 && !on_stack,
                            .thread_local = operand->mem.segment == ZYDIS_REGISTER_FS};
    if (base == ZYDIS_REGISTER_RIP || base == ZYDIS_REGISTER_EIP)
        access.displacement += (int64_t)next;
    if (on_stack && access.writes && operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN)
        access.displacement = -access.size;
    else if (on_stack && access.writes && instruction->mnemonic == ZYDIS_MNEMONIC_POP)
        access.displacement += access.size;
    if (instruction->mnemonic == ZYDIS_MNEMONIC_XLAT) {
        access.index = name_of(ZYDIS_REGISTER_AL);
        access.index_bits = 8;
        access.scale = 1;
    }

    if (operand->mem.segment == ZYDIS_REGISTER_GS ||
        instruction->meta.category == ZYDIS_CATEGORY_AMX_TILE)
        access.form = ACCESS_UNKNOWN;
    else if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        make_gather(&access, decoded);
    else if (has_repeat_prefix(instruction))
        access.form = ACCESS_STRING;
    else
        add_mask(&access, decoded, operand);
    return access;
}

const uint8_t stack_pointer_name = ZYDIS_REGISTER_RSP - ZYDIS_REGISTER_RAX;

static int8_t stack_moved(const struct decoded *decoded)
{
    const ZydisDecodedOperand *operand = decoded->operands;
    if (decoded->instruction.operand_width != 64 ||
        (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == ZYDIS_REGISTER_RSP))
        return 0;
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    return mnemonic == ZYDIS_MNEMONIC_PUSH ? -8 : mnemonic == ZYDIS_MNEMONIC_POP ? 8 : 0;
}

struct accesses instruction_accesses(const uint8_t *bytes, size_t length, remote_address address)
{
    struct accesses accesses = {0};
    struct decoded decoded;
    if (!decode_with_operands(bytes, length, &decoded) || is_hint(&decoded.instruction))
        return accesses;
    for (int index = 0; index < decoded.instruction.operand_count; index++) {
        const ZydisDecodedOperand *operand = &decoded.operands[index];
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            uint8_t name = name_of(operand->reg.value);
            if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE && name < GENERAL_REGISTERS)
                accesses.changed |= 1U << name;
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->actions &&
                   operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN && accesses.count < MOST_ACCESSES) {
            struct access access = access_of(&decoded, operand, address + length);
            accesses.items[accesses.count++] = access;
            if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
                access.base < GENERAL_REGISTERS) // Zydis omits that cmps and scas move on
                accesses.changed |= 1U << access.base;
        }
    }
    accesses.stack_moved = stack_moved(&decoded);
    if (accesses.count == 2 && accesses.items[0].writes) {
        struct access write = accesses.items[0];
        accesses.items[0] = accesses.items[1];
        accesses.items[1] = write;
    }
    return accesses;
}
