// One compilation unit's line table, DWARF 2 to 5.
//
// libdw sorts all of a unit's rows together. That is slow, and it mixes the functions that the
// linker discarded, which it left at address 0, with the real code near the start of a PIE.
#pragma once

#include "base/memory.h"
#include "symbols/addresses.h"
#include "symbols/cursor.h"

struct line_sections {
    struct bytes lines, strings, line_strings;
};

struct source_file {
    const char *name;
    uint64_t folder;
};

struct line_table {
    VEC(const char *) folders; // the first is where the compiler ran
    VEC(struct source_file) files;

    struct cursor program;
    struct bytes operand_counts; // of the standard opcodes, from 1
    uint8_t address_step, line_range;
    int8_t line_base;
    uint64_t address, file, line; // the registers
    bool discarded;
};

struct source_range {
    struct range range;
    uint64_t file, line;
};

// A damaged table is cut short.
void line_table_open(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *compiler_folder);
// The next range, in the table's own order. False at the end.
bool line_table_next(struct line_table *table, struct source_range *result);
// Absolute, unless the build hid its folder. NULL if there is no such file. The caller frees it.
char *line_table_path(const struct line_table *table, uint64_t file);
void line_table_close(struct line_table *table);
