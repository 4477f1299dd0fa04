// Zydis, set up for 64-bit code.
#pragma once

#include <stdbool.h>

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static inline const ZydisDecoder *zydis_decoder(void)
{
    static ZydisDecoder instance;
    static bool ready;
    if (!ready)
        ready = ZYAN_SUCCESS(
            ZydisDecoderInit(&instance, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64));
    return &instance;
}

static inline bool decode_with_operands(const uint8_t *bytes, size_t length,
                                        struct decoded *decoded)
{
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(zydis_decoder(), bytes, length,
                                               &decoded->instruction, decoded->operands));
}

static inline bool has_repeat_prefix(const ZydisDecodedInstruction *instruction)
{
    return instruction->attributes &
           (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);
}
