// A module's DWARF, from its own file or a separate one.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/line_table.h"
#include "symbols/module.h"

// Says that the DWARF will be wanted, so that it can be made ready meanwhile.
void module_expect_dwarf(struct module *module);

Dwarf *module_dwarf(struct module *module);        // NULL if it has none
Dwarf *module_shared_dwarf(struct module *module); // what dwz moved out of it, or NULL
struct line_sections module_line_sections(struct module *module);

// What was freed is read again when it is next wanted.
void module_free_dwarf(struct module *module);
