// The variables and virtual tables in a module's ELF symbols.
#pragma once

#include "symbols/modules.h"

// The ELF virtual address of the variable, or 0 unless there is exactly one of this name.
uint64_t data_symbol_address(struct module *module, const char *name);
// The symbol of the object that holds a place, or NULL.
const char *data_symbol_at(struct place place);
// The slot through which the module's code finds a variable that another module may replace, or 0.
uint64_t data_symbol_slot(struct module *module, uint64_t address);
