// The entries that linkers put in a procedure linkage table.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct plt_entry {
    size_t size;        // never 0
    uint64_t slot;      // of the GOT, through which it jumps; or 0
    bool by_relocation; // it only asks the loader to bind an entry of .rela.plt
    uint32_t relocation;
};

struct plt_format {
    struct plt_entry (*decode)(const uint8_t *bytes, size_t size, uint64_t address);
    uint32_t resolver_relocation; // the type of IRELATIVE
};

extern const struct plt_format x86_64_plt, aarch64_plt;
