// The class that an object really has, by its virtual table. It needs no run-time type information.
#pragma once

#include "features/catalog.h"
#include "features/values.h"

struct dynamic_type {
    char *name;            // NULL if there is no virtual table at that address
    struct module *module; // that defines the class; NULL if none does
    Dwarf_Die record;
    int64_t to_whole; // bytes from the base to the object that it is part of
};

struct dynamic_types {
    struct modules *modules;
    struct catalog *catalog;
    struct map by_table;
};

// NULL for what is no live object. `fallback` is asked for the class if the table's module lacks
// it.
const struct dynamic_type *dynamic_type_of(struct dynamic_types *types, struct view *view,
                                           struct location object, struct module *fallback);
void dynamic_types_free(struct dynamic_types *types);
