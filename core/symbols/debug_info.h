// A module's DWARF, from its own file or a separate one.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/module.h"

Dwarf *module_dwarf(struct module *module); // NULL if it has none
void debug_info_free(struct debug_info *info);
