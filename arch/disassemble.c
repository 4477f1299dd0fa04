#include <stdio.h>
#include <string.h>

#include "arch/text.h"
#include "base/message.h"

const cs_insn *capstone_text(struct capstone *capstone, const uint8_t *bytes, size_t length,
                             uint64_t address, struct disassembly *result)
{
    if (!capstone->instruction) {
        cs_err error = cs_open(capstone->arch, capstone->mode, &capstone->handle);
        if (error != CS_ERR_OK)
            fail("cannot disassemble: %s; install a full build of Capstone", cs_strerror(error));
        if (capstone->syntax)
            cs_option(capstone->handle, CS_OPT_SYNTAX, capstone->syntax);
        capstone->instruction = cs_malloc(capstone->handle);
    }
    cs_insn *instruction = capstone->instruction;
    if (!cs_disasm_iter(capstone->handle, &bytes, &length, &address, instruction))
        return NULL;
    snprintf(result->text, sizeof result->text, "%s%s%s", instruction->mnemonic,
             instruction->op_str[0] ? " " : "", instruction->op_str);
    return instruction;
}

bool mnemonic_in(const char *mnemonic, const char *patterns)
{
    while (*patterns) {
        size_t length = strcspn(patterns, " *");
        if (strncmp(mnemonic, patterns, length) == 0 &&
            (patterns[length] == '*' || !mnemonic[length]))
            return true;
        patterns += length + strspn(patterns + length, " *");
    }
    return false;
}

bool disassemble(const char *arch, const uint8_t *bytes, size_t length, uint64_t address,
                 struct disassembly *result)
{
    *result = (struct disassembly){.category = "other"};
    if (strcmp(arch, "x86_64") == 0)
        return x86_64_disassemble(bytes, length, address, result);
    return strcmp(arch, "aarch64") == 0 && aarch64_disassemble(bytes, length, address, result);
}
