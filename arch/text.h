// What the disassemblers of the architectures share.
#pragma once

#include <capstone/capstone.h>

#include "arch/disassemble.h"

// Zeroed but for its first three fields; it opens on first use and stays open.
struct capstone {
    cs_arch arch;
    cs_mode mode;
    cs_opt_value syntax;
    csh handle;
    cs_insn *instruction;
};

// Sets the text. Returns the instruction, valid until the next call, or NULL if it is unknown.
const cs_insn *capstone_text(struct capstone *capstone, const uint8_t *bytes, size_t length,
                             uint64_t address, struct disassembly *result);

// Whether `mnemonic` is one of the space-separated `patterns`. A final * matches any ending.
bool mnemonic_in(const char *mnemonic, const char *patterns);

bool x86_64_disassemble(const uint8_t *bytes, size_t length, uint64_t address,
                        struct disassembly *result);
bool aarch64_disassemble(const uint8_t *bytes, size_t length, uint64_t address,
                         struct disassembly *result);
