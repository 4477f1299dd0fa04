#include "features/shapes.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_TYPES = 4096, DEEPEST_TYPE = 64, WIDEST_SCALAR = 16 };

struct survey {
    struct catalog *catalog;
    struct module *module;
    struct type_shape *shape;
    int types, depth;
    bool packed;
};

static void add_scalar(struct survey *survey, struct scalar scalar)
{
    struct type_shape *shape = survey->shape;
    if (shape->count < SHAPE_SCALARS)
        shape->scalars[shape->count] = scalar;
    shape->count++;
    shape->alignment = MAX(shape->alignment, scalar.size);
    survey->packed |= scalar.offset % scalar.size;
}

// Whether a constructor copies or moves: its only parameter is a reference to its own class.
static bool copies(Dwarf_Die *constructor, Dwarf_Die *record)
{
    int count = 0;
    bool takes_class = false;
    EACH_CHILD (parameter, constructor) {
        Dwarf_Die type, target;
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
            entry_flag(&parameter, DW_AT_artificial))
            continue;
        count++;
        takes_class = entry_type(&parameter, &type) && type_is_pointer(&type) &&
                      dwarf_tag(&type) != DW_TAG_pointer_type && entry_type(&type, &target) &&
                      target.addr == record->addr;
    }
    return count == 1 && takes_class;
}

// clang says how a class is passed. For gcc it follows from the special members, as in the C++ ABI.
static bool is_passed_by_reference(Dwarf_Die *record)
{
    if (dwarf_hasattr(record, DW_AT_calling_convention))
        return entry_number(record, DW_AT_calling_convention, 0) == DW_CC_pass_by_reference;
    const char *class_name = entry_name(record);
    size_t length = strcspn(class_name, "<");
    int copiers = 0, deleted = 0;
    EACH_CHILD (method, record) {
        if (entry_number(&method, DW_AT_virtuality, 0))
            return true;
        if (dwarf_tag(&method) != DW_TAG_subprogram || entry_flag(&method, DW_AT_artificial))
            continue;
        const char *name = entry_name(&method);
        bool is_copier =
            strncmp(name, class_name, length) == 0 && !name[length] && copies(&method, record);
        bool is_deleted = entry_flag(&method, DW_AT_deleted);
        if ((is_copier || *name == '~') && !is_deleted &&
            entry_number(&method, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class)
            return true;
        copiers += is_copier;
        deleted += is_copier && is_deleted;
    }
    return copiers && deleted == copiers;
}

static bool add_type(struct survey *survey, Dwarf_Die *type, size_t offset);

static bool add_class(struct survey *survey, Dwarf_Die *record, size_t offset)
{
    if (!catalog_complete(survey->catalog, survey->module, record))
        return survey->shape->by_reference |=
               catalog_is_string(survey->catalog, survey->module, record);
    survey->shape->by_reference |= is_passed_by_reference(record);
    EACH_CHILD (part, record) {
        Dwarf_Die type;
        uint64_t bits;
        if (!entry_is_part(&part) || survey->shape->by_reference)
            continue;
        if (!entry_type(&part, &type) || !part_offset(&part, &bits))
            return false;
        size_t start = offset + bits / CHAR_BIT;
        if (dwarf_hasattr(&part, DW_AT_bit_size))
            add_scalar(survey, (struct scalar){start, 1, SCALAR_INTEGER});
        else if (!add_type(survey, &type, start))
            return false;
    }
    return true;
}

static bool add_array(struct survey *survey, Dwarf_Die *array, size_t offset)
{
    Dwarf_Die element;
    size_t size = type_size(array), step = entry_type(array, &element) ? type_size(&element) : 0;
    for (size_t index = 0; step && index < MIN(size / step, SHAPE_SCALARS + 1); index++)
        if (!add_type(survey, &element, offset + index * step))
            return false;
    return true;
}

static bool add_leaf(struct survey *survey, Dwarf_Die *type, size_t offset)
{
    unsigned encoding = type_encoding(type);
    bool in_halves =
        encoding == DW_ATE_complex_float || dwarf_tag(type) == DW_TAG_ptr_to_member_type;
    struct scalar scalar = {offset, type_size(type) >> in_halves, SCALAR_INTEGER};
    if (dwarf_tag(type) == DW_TAG_array_type || strstr(entry_name(type), "loat128"))
        scalar.kind = SCALAR_VECTOR;
    else if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
             encoding == DW_ATE_decimal_float)
        scalar.kind = SCALAR_FLOAT;
    // Where wider ones go depends on the compiler's options.
    if (!scalar.size || scalar.size << in_halves > WIDEST_SCALAR)
        return false;
    for (int half = 0; half <= in_halves; half++, scalar.offset += scalar.size)
        add_scalar(survey, scalar);
    return true;
}

static bool add_type(struct survey *survey, Dwarf_Die *type, size_t offset)
{
    if (++survey->types > MOST_TYPES || survey->depth == DEEPEST_TYPE)
        return false;
    survey->depth++;
    bool is_array = dwarf_tag(type) == DW_TAG_array_type && !entry_flag(type, DW_AT_GNU_vector);
    bool known = (type_is_class(type) ? add_class
                  : is_array          ? add_array
                                      : add_leaf)(survey, type, offset);
    survey->depth--;
    return known;
}

bool shape_of(struct catalog *catalog, struct module *module, Dwarf_Die *entry,
              struct type_shape *shape)
{
    *shape = (struct type_shape){.alignment = 1};
    struct survey survey = {catalog, module, .shape = shape};
    Dwarf_Die type;
    if (!entry_type(entry, &type))
        return true;
    if (!add_type(&survey, &type, 0))
        return false;
    shape->size = type_size(&type);
    shape->alignment = entry_number(&type, DW_AT_alignment, survey.packed ? 1 : shape->alignment);
    return true;
}
