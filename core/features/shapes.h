// Describes a DWARF type to the calling convention.
#pragma once

#include "arch/arguments.h"
#include "features/catalog.h"

// The shape of an entry's type, which is empty for void. Fails if DWARF does not say enough.
bool shape_of(struct catalog *catalog, struct module *module, Dwarf_Die *entry,
              struct type_shape *shape);
