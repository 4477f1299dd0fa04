// Questions about DWARF entries. They follow abstract origins and specifications, and trust
// nothing.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

bool entry_next_child(Dwarf_Die *parent, Dwarf_Die *child); // `child` starts zeroed
#define EACH_CHILD(child, parent) for (Dwarf_Die child = {0}; entry_next_child(parent, &child);)

uint64_t entry_number(Dwarf_Die *entry, unsigned attribute, uint64_t otherwise);
bool entry_flag(Dwarf_Die *entry, unsigned attribute);
const char *entry_string(Dwarf_Die *entry, unsigned attribute); // or NULL
bool entry_follow(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target);
const char *entry_name(Dwarf_Die *entry);         // "" if it has none
const char *entry_linkage_name(Dwarf_Die *entry); // or NULL

// The entry's type without typedefs and qualifiers. Fails for void.
bool entry_type(Dwarf_Die *entry, Dwarf_Die *type);

bool type_is_class(Dwarf_Die *type);   // or struct, or union
bool type_is_pointer(Dwarf_Die *type); // or reference
uint64_t type_size(Dwarf_Die *type);   // 0 if unknown
// The DW_ATE_ constant of a base type or an enum, else 0.
unsigned type_encoding(Dwarf_Die *type);

// A field that each object has, or a base class.
bool entry_is_part(Dwarf_Die *entry);
// Where a part lies in its class, in bits. Fails for a virtual base.
bool part_offset(Dwarf_Die *part, uint64_t *bits);

// Whether only the compiler and its libraries may use this name.
bool name_is_reserved(const char *name);
