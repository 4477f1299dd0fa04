// The symbols of a module's code, as its files give them: with aliases, overlaps and gaps.
#pragma once

#include "symbols/module.h"

enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_ENTRY, // global, without type or size: a function, unless it is inside one
    SYMBOL_LABEL,
    SYMBOL_STUB,
};

struct symbol {
    uint64_t address;
    union {
        const char *name; // may end in a version: "memcpy@@GLIBC_2.14"
        uint64_t slot;    // what a stub jumps through, or 0
    };
    uint32_t size;
    uint32_t source : 24; // shared by the local symbols of one source file; otherwise 0
    uint32_t kind : 2;
    uint32_t exported : 1;
    uint32_t weak : 1;
    uint32_t indirect : 1; // a resolver
    uint32_t obsolete : 1; // kept for old programs, such as cfree
};

typedef VEC(struct symbol) symbol_list;

void symbols_read(symbol_list *symbols, struct module *module); // in address order

struct elf_symbols {
    const Elf64_Sym *items;
    size_t count;
    struct bytes names;
};

struct elf_symbols elf_symbols_in(const struct elf_file *file, struct section section);

// A name's length without its version.
size_t symbol_name_length(const struct symbol *symbol);
// Of two aliases, whether `symbol` is the one that a programmer would sooner know.
bool symbol_is_better(const struct symbol *symbol, const struct symbol *other);
