// Zydis, set up for 64-bit code.
#pragma once

#include <stdbool.h>

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool decode_with_operands(const uint8_t *bytes, size_t length, struct decoded *decoded);
