// Instructions as text. Works for every architecture on every host.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct disassembly {
    char text[200];       // AT&T syntax on x86-64
    const char *category; // for the instruction mix: "integer", "vector", "branch", ...
    bool loads, stores;
    bool repeats; // interruptible part-way, so that a sample on it is its own: `rep movsb`
};

// `arch` is as a profile names it. Returns false when no decoder knows the instruction.
bool disassemble(const char *arch, const uint8_t *bytes, size_t length, uint64_t address,
                 struct disassembly *result);
