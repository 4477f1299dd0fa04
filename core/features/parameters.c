// Unoptimised code has DWARF locations that hold only after the prologue, and optimised code may
// have left the calling convention. So the convention serves unless there is a sign against it.
#include <string.h>

#include "arch/sampling.h"
#include "features/inputs.h"
#include "features/shapes.h"

enum { SPARE_PER_PARAMETER = 32, REGISTERS_PER_PARAMETER = 3 };

struct function_entry {
    struct inputs *inputs;
    struct catalog *catalog;
    Dwarf_Die *subprogram;
    uint64_t address;
    struct argument_cursor cursor;
    VEC(struct placement) conventional;
    bool follows_convention;
    bool is_bounded; // its arguments' size is known
};

static bool frame_base_is_cfa(Dwarf_Die *subprogram)
{
    Dwarf_Attribute base;
    Dwarf_Op *operations;
    size_t count;
    return dwarf_getlocation(dwarf_attr(subprogram, DW_AT_frame_base, &base), &operations,
                             &count) == 0 &&
           count == 1 && operations->atom == DW_OP_call_frame_cfa;
}

// `is_listed` says that DWARF gives this location for the entry, and not for the function at large.
static struct piece_of_value piece_of(const struct function_entry *function, const Dwarf_Op *first,
                                      size_t count, bool is_listed)
{
    bool is_value = count == 2 && first[1].atom == DW_OP_stack_value;
    struct piece_of_value unknown = {0}, piece = {.number = count ? first->number : 0};
    switch (count == 1 || is_value ? first->atom : DW_OP_nop) {
    case DW_OP_reg0 ... DW_OP_reg31:
        return (struct piece_of_value){PIECE_REGISTER, .dwarf_register = first->atom - DW_OP_reg0};
    case DW_OP_regx:
        return (struct piece_of_value){PIECE_REGISTER, .dwarf_register = first->number};
    case DW_OP_breg0 ... DW_OP_breg31:
        piece.kind = is_value ? PIECE_REGISTER : PIECE_MEMORY;
        piece.dwarf_register = first->atom - DW_OP_breg0;
        return is_listed && piece.dwarf_register != DWARF_SP ? piece : unknown;
    case DW_OP_fbreg:
        piece =
            (struct piece_of_value){PIECE_MEMORY, DWARF_SP, .number = piece.number + CALL_PUSHES};
        return !is_value && (int64_t)first->number >= 0 && frame_base_is_cfa(function->subprogram)
                   ? piece
                   : unknown;
    case DW_OP_lit0 ... DW_OP_lit31:
        piece.number = first->atom - DW_OP_lit0;
        __attribute__((fallthrough));
    case DW_OP_const1u ... DW_OP_consts:
    case DW_OP_addr:
        piece.kind = first->atom == DW_OP_addr ? PIECE_ADDRESS : PIECE_CONSTANT;
        return is_value ? piece : unknown;
    default:
        return unknown;
    }
}

static struct placement described_placement(const struct function_entry *function,
                                            Dwarf_Die *parameter, size_t size)
{
    struct placement placement = {0};
    Dwarf_Attribute location;
    Dwarf_Word constant;
    if (dwarf_formudata(dwarf_attr(parameter, DW_AT_const_value, &location), &constant) == 0)
        return (struct placement){{{PIECE_CONSTANT, 0, constant, size}}, .count = 1};
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(parameter, DW_AT_location, &location))
        return placement;
    bool is_listed = dwarf_getlocation(&location, &operations, &count) != 0;
    if (dwarf_getlocation_addr(&location, function->address, &operations, &count, 1) != 1)
        return placement;
    bool is_known = false;
    for (size_t start = 0, end = 0; start < count && placement.count < PLACEMENT_PIECES;
         start = ++end) {
        while (end < count && operations[end].atom != DW_OP_piece)
            end++;
        struct piece_of_value piece =
            piece_of(function, operations + start, end - start, is_listed);
        piece.size = end < count ? operations[end].number : size;
        placement.pieces[placement.count++] = piece;
        is_known |= piece.kind != PIECE_UNKNOWN;
    }
    return is_known ? placement : (struct placement){0};
}

static bool contradicts(const struct placement *described, const struct placement *conventional)
{
    const struct piece_of_value *first = described->pieces, *other = conventional->pieces;
    return first->kind == PIECE_CONSTANT || first->kind == PIECE_ADDRESS ||
           (first->kind == PIECE_REGISTER &&
            (other->kind != PIECE_REGISTER || first->dwarf_register != other->dwarf_register));
}

static void add_parameter(struct function_entry *function, Dwarf_Die *parameter)
{
    struct inputs *inputs = function->inputs;
    struct input input = {0};
    struct type_shape shape;
    if (!entry_type(parameter, &input.type)) {
        function->is_bounded = false;
        return;
    }
    input.name = *entry_name(parameter) ? format_text("%s", entry_name(parameter))
                                        : format_text("arg%zu", inputs->parameters.count + 1);
    input.placement = described_placement(function, parameter, type_size(&input.type));
    function->is_bounded &= shape_of(function->catalog, inputs->described, parameter, &shape) &&
                            shape.alignment <= VECTOR_REGISTER_SIZE;
    struct placement conventional = argument_place(&function->cursor, &shape);
    // Nothing outside its unit calls a static function, so unused parameters may be gone.
    bool may_be_gone = !dwarf_hasattr(parameter, DW_AT_location) &&
                       !entry_flag(function->subprogram, DW_AT_external);
    function->follows_convention &= !may_be_gone && !contradicts(&input.placement, &conventional);
    VEC_PUSH(&function->conventional, conventional);
    VEC_PUSH(&inputs->parameters, input);
}

static bool is_c_or_cpp(Dwarf_Die *subprogram)
{
    enum { LANG_C_PLUS_PLUS_17 = 0x2a, LANG_C17 = 0x2c }; // with C++20 between them
    Dwarf_Die unit;
    switch (dwarf_srclang(dwarf_diecu(subprogram, &unit, NULL, NULL))) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case LANG_C_PLUS_PLUS_17 ... LANG_C17:
        return true;
    default:
        return false;
    }
}

static bool is_described(const input_list *parameters, unsigned dwarf_register)
{
    VEC_EACH (parameter, parameters)
        for (size_t index = 0; index < parameter->placement.count; index++)
            if (parameter->placement.pieces[index].kind == PIECE_REGISTER &&
                parameter->placement.pieces[index].dwarf_register == dwarf_register)
                return true;
    return false;
}

// gcc passes the fields that a static function uses in place of the whole, and does not say so.
static unsigned loose_registers(const input_list *parameters)
{
    unsigned wanted = 0, loose = 0;
    VEC_EACH (parameter, parameters)
        wanted += parameter->is_lost ? REGISTERS_PER_PARAMETER : 0;
    for (unsigned index = 0; wanted && argument_registers[index].name; index++) {
        if (!is_described(parameters, argument_registers[index].dwarf_register)) {
            loose |= 1U << index;
            wanted--;
        }
    }
    return loose;
}

void inputs_add_parameters(struct inputs *inputs, struct catalog *catalog, Dwarf_Die *subprogram,
                           uint64_t entry, bool is_clone)
{
    struct function_entry function = {inputs, catalog, subprogram, .address = entry};
    struct type_shape result;
    function.follows_convention = !is_clone;
    function.is_bounded =
        shape_of(catalog, inputs->described, subprogram, &result) && is_c_or_cpp(subprogram) &&
        entry_number(subprogram, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal;
    function.cursor = arguments_begin(&result);
    bool is_variadic = false;
    EACH_CHILD (child, subprogram) {
        is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            add_parameter(&function, &child);
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack)
            EACH_CHILD (packed, &child)
                add_parameter(&function, &packed);
    }
    // A compiler may pass the fields of a parameter in its place.
    size_t spare = function.follows_convention ? 0 : SPARE_PER_PARAMETER * inputs->parameters.count;
    inputs->stack_bytes =
        function.is_bounded && !is_variadic ? (int64_t)(function.cursor.stack + spare) : -1;
    function.follows_convention &= function.is_bounded;
    for (size_t index = 0; index < function.conventional.count; index++) {
        struct input *parameter = &inputs->parameters.items[index];
        parameter->is_lost = !function.follows_convention && !parameter->placement.count;
        if (function.follows_convention)
            parameter->placement = function.conventional.items[index];
    }
    VEC_FREE(&function.conventional);
    inputs->loose_registers = loose_registers(&inputs->parameters);
}
