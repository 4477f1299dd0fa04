// What a function can read when it starts, and where: its parameters and its unit's variables.
#pragma once

#include "arch/arguments.h"
#include "features/catalog.h"

struct input {
    char *name;
    Dwarf_Die type;
    struct placement placement;
    bool is_lost;      // the compiler left no trace of it
    bool through_slot; // the placement gives the address of a pointer to it
};

typedef VEC(struct input) input_list;

struct inputs {
    struct module *module;    // that has the function's code
    struct module *described; // whose DWARF the types are in; NULL without debug information
    input_list parameters, variables;
    // Argument registers that may hold what DWARF does not describe: a bit for each, in their
    // order.
    unsigned loose_registers;
    // At least the size of the arguments on the stack. Negative where that is not known.
    int64_t stack_bytes;
    const char *file; // that defines it, or NULL
    bool inlined;     // into at least one caller
};

// parameters.c. `entry` is where the code starts; `is_clone` says that the compiler specialised it.
void inputs_add_parameters(struct inputs *inputs, struct catalog *catalog, Dwarf_Die *subprogram,
                           uint64_t entry, bool is_clone);
// variables.c
void inputs_add_variables(struct inputs *inputs, Dwarf_Die *subprogram);
