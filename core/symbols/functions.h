// A module's code, divided into functions that do not overlap.
#pragma once

#include "symbols/symbol_table.h"

// A contiguous part of a function.
struct function {
    uint64_t start, end;
    uint64_t entry;  // the start of the function's main part
    uint32_t symbol; // the index of its first alias, plus one; 0 if only unwind tables know it
    bool stub;
};

bool function_at(struct module *module, uint64_t address, struct function *function);

const symbol_list *module_symbols(struct module *module);

// The caller frees these names, which are as the linker saw them. NULL if there is none.
char *function_name(struct module *module, const struct function *function);
char *label_at(struct module *module, uint64_t address);

void functions_free(struct functions *functions);
