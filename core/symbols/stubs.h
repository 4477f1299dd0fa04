// PLT entries, which no symbol table lists.
#pragma once

#include "symbols/symbol_table.h"

void stubs_read(symbol_list *symbols, const struct elf_file *file);

// What the loader puts in a slot: a symbol, or the result of a resolver.
struct slot_target {
    uint64_t slot;
    const char *name;
    uint64_t resolver;
};

typedef VEC(struct slot_target) slot_list;

void slots_read(slot_list *slots, const struct elf_file *file); // in address order
