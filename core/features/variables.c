// The variables with a fixed address that a function's unit defines or declares.
#include <string.h>

#include "features/data_symbols.h"
#include "features/inputs.h"

enum { MOST_VARIABLES = 256, MOST_SOUGHT = 64 };

struct gathering {
    struct inputs *inputs;
    int sought; // among the symbols, which takes a while
};

static bool is_constant(Dwarf_Die *variable)
{
    Dwarf_Die type, target;
    bool is_const =
        entry_follow(variable, DW_AT_type, &type) && dwarf_tag(&type) == DW_TAG_const_type;
    return is_const && !(entry_type(variable, &target) && type_is_pointer(&target));
}

static uint64_t described_address(Dwarf_Attribute *location)
{
    Dwarf_Op *operation;
    size_t count;
    Dwarf_Attribute indexed;
    Dwarf_Addr address;
    if (dwarf_getlocation(location, &operation, &count) != 0 || count != 1)
        return 0;
    if (operation->atom == DW_OP_addr)
        return operation->number;
    bool is_indexed = operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index;
    return is_indexed && dwarf_getlocation_attr(location, operation, &indexed) == 0 &&
                   dwarf_formaddr(&indexed, &address) == 0
               ? address
               : 0;
}

static uint64_t address_of(struct gathering *gathering, Dwarf_Die *variable)
{
    Dwarf_Attribute location;
    if (dwarf_attr(variable, DW_AT_location, &location))
        return described_address(&location);
    if (!entry_flag(variable, DW_AT_external) || gathering->sought++ >= MOST_SOUGHT)
        return 0;
    const char *linked = entry_linkage_name(variable);
    return data_symbol_address(gathering->inputs->module, linked ? linked : entry_name(variable));
}

static bool add_variable(void *context, Dwarf_Die *entry, const char *scope)
{
    (void)scope;
    struct gathering *gathering = context;
    struct inputs *inputs = gathering->inputs;
    struct input input = {0};
    const char *name = entry_name(entry);
    if (dwarf_tag(entry) != DW_TAG_variable || !*name || name_is_reserved(name) ||
        is_constant(entry) || !entry_type(entry, &input.type))
        return true;
    uint64_t address = address_of(gathering, entry);
    uint64_t slot = address && entry_flag(entry, DW_AT_external)
                        ? data_symbol_slot(inputs->module, address)
                        : 0;
    input.through_slot = slot;
    address = slot ? slot : address;
    VEC_EACH (known, &inputs->variables)
        if (known->placement.pieces->number == address)
            return true;
    if (!address)
        return true;
    input.placement = (struct placement){{{PIECE_ADDRESS, 0, address, sizeof address}}, 1, true};
    input.name = format_text("%s", name);
    VEC_PUSH(&inputs->variables, input);
    return inputs->variables.count < MOST_VARIABLES;
}

void inputs_add_variables(struct inputs *inputs, Dwarf_Die *subprogram)
{
    struct gathering gathering = {.inputs = inputs};
    Dwarf_Die origin, unit, other;
    unit_visit(subprogram, add_variable, &gathering);
    unit_visit(dwarf_diecu(subprogram, &unit, NULL, NULL), add_variable, &gathering);
    // After link-time optimisation the code is in one unit, and the source's own is another.
    if (entry_follow(subprogram, DW_AT_abstract_origin, &origin)) {
        unit_visit(&origin, add_variable, &gathering);
        if (dwarf_diecu(&origin, &other, NULL, NULL) && other.addr != unit.addr)
            unit_visit(&other, add_variable, &gathering);
    }
}
