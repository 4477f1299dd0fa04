// Finds things in a module's DWARF that no entry at hand refers to.
#pragma once

#include "symbols/entries.h"
#include "symbols/modules.h"

// Calls `visit` with each entry of a unit and of its namespaces and classes, until it returns
// false. `scope` is "" or ends in "::".
typedef bool entry_visitor(void *context, Dwarf_Die *entry, const char *scope);
void unit_visit(Dwarf_Die *unit, entry_visitor *visit, void *context);
void module_visit(struct module *module, entry_visitor *visit, void *context);

// The function whose code starts here.
bool subprogram_at(struct place entry, Dwarf_Die *subprogram);

// The classes of each module, indexed when the first is asked for. Empty when zeroed.
struct catalog {
    struct map modules, definitions, declarations;
    struct map inlined; // the units that were searched, and the functions inlined there
    struct pool pool;
};

bool catalog_find(struct catalog *catalog, struct module *module, const char *name,
                  Dwarf_Die *record);
// Replaces a class that this unit only declares by its definition. Fails if there is none.
bool catalog_complete(struct catalog *catalog, struct module *module, Dwarf_Die *record);
// Whether this is a declaration of libstdc++'s std::string, which clang leaves at that.
bool catalog_is_string(struct catalog *catalog, struct module *module, Dwarf_Die *record);
// Whether the compiler put a copy of the function into another one of its unit.
bool catalog_was_inlined(struct catalog *catalog, Dwarf_Die *subprogram);
void catalog_free(struct catalog *catalog);
