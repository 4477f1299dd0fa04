#include "symbols/entries.h"

#include <ctype.h>
#include <limits.h>

bool entry_next_child(Dwarf_Die *parent, Dwarf_Die *child)
{
    return (child->addr ? dwarf_siblingof(child, child) : dwarf_child(parent, child)) == 0;
}

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise)
{
    Dwarf_Attribute found;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr_integrate(entry, attribute, &found), &number) == 0
               ? number
               : otherwise;
}

bool entry_flag(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    bool flag = false;
    return dwarf_formflag(dwarf_attr_integrate(entry, attribute, &found), &flag) == 0 && flag;
}

const char *entry_string(Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute found;
    return dwarf_formstring(dwarf_attr_integrate(entry, attribute, &found));
}

bool entry_follow(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute found;
    return dwarf_formref_die(dwarf_attr_integrate(entry, attribute, &found), target);
}

const char *entry_name(Dwarf_Die *entry)
{
    const char *name = dwarf_diename(entry);
    return name ? name : "";
}

const char *entry_linkage_name(Dwarf_Die *entry)
{
    const char *name = entry_string(entry, DW_AT_linkage_name);
    return name ? name : entry_string(entry, DW_AT_MIPS_linkage_name);
}

bool entry_type(Dwarf_Die *entry, Dwarf_Die *type)
{
    if (!entry_follow(entry, DW_AT_type, type) || dwarf_peel_type(type, type) != 0)
        return false;
    Dwarf_Die in_type_unit;
    if (entry_follow(type, DW_AT_signature, &in_type_unit))
        *type = in_type_unit;
    return true;
}

bool type_is_class(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

bool type_is_pointer(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
           tag == DW_TAG_rvalue_reference_type;
}

uint64_t type_size(Dwarf_Die *type)
{
    Dwarf_Word size;
    Dwarf_Die member;
    if (dwarf_tag(type) == DW_TAG_ptr_to_member_type) {
        bool is_method = entry_type(type, &member) && dwarf_tag(&member) == DW_TAG_subroutine_type;
        return (is_method ? 2 : 1) * sizeof(uint64_t);
    }
    if (dwarf_tag(type) == DW_TAG_unspecified_type) // that of nullptr
        return sizeof(uint64_t);
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

unsigned type_encoding(Dwarf_Die *type)
{
    Dwarf_Die underlying;
    if (dwarf_tag(type) == DW_TAG_enumeration_type)
        return entry_type(type, &underlying) ? entry_number(&underlying, DW_AT_encoding, 0)
                                             : DW_ATE_signed;
    return dwarf_tag(type) == DW_TAG_base_type ? entry_number(type, DW_AT_encoding, 0) : 0;
}

bool entry_is_part(Dwarf_Die *entry)
{
    int tag = dwarf_tag(entry);
    return tag == DW_TAG_inheritance ||
           (tag == DW_TAG_member && !dwarf_hasattr(entry, DW_AT_declaration));
}

bool part_offset(Dwarf_Die *part, uint64_t *bits)
{
    Dwarf_Attribute location;
    Dwarf_Op *operations;
    size_t count;
    *bits = entry_number(part, DW_AT_data_bit_offset, 0);
    if (dwarf_attr(part, DW_AT_data_member_location, &location)) {
        if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
            return false;
        *bits += operations->number * CHAR_BIT;
    }
    // The older way counts from the most significant bit of the word that holds the field.
    if (dwarf_hasattr(part, DW_AT_bit_offset))
        *bits += entry_number(part, DW_AT_byte_size, 0) * CHAR_BIT -
                 entry_number(part, DW_AT_bit_offset, 0) - entry_number(part, DW_AT_bit_size, 0);
    return true;
}

bool name_is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || isupper((unsigned char)name[1]));
}
