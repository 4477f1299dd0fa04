// Finding a module's functions by the names that users know.
#pragma once

#include "symbols/modules.h"

struct named_function {
    uint64_t address; // ELF virtual address
    uint64_t size;
    char *name;    // demangled
    bool indirect; // the address is that of a resolver, which picks the code at run time
    bool exported;
};

typedef VEC(struct named_function) function_list;

// Adds the functions that `name` stands for, each address once. It can be a symbol, a demangled
// name with or without its parameters, template arguments and outer scopes, or a shell pattern for
// one of those. Static functions and the compiler's clones (f.isra.0) count; PLT stubs and parts
// that were split off (f.cold, f.part.0) do not.
void functions_named(function_list *list, struct module *module, const char *name);
void function_list_free(function_list *list);
// Whether `name` stands for a function of this demangled name, by the same rules.
bool function_is_named(const char *demangled, const char *name);

// Calls `visit` with each symbol of a function, aliases too, as the linker saw it but without its
// version. Nothing is demangled, so it is quick.
void functions_each(struct module *module,
                    void (*visit)(void *context, const struct named_function *function),
                    void *context);

// The address of the function with this very symbol, or 0.
uint64_t function_with_symbol(struct module *module, const char *symbol);

// "ns::f" for "int ns::f<int>(char) const". The caller frees it.
char *function_plain_name(const char *demangled);
