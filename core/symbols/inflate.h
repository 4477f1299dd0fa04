// Copies the DWARF sections that we use into an ELF file of their own, uncompressed.
//
// libdw would inflate every section, with zlib, while the user waits. Here the C library's take a
// fraction of that time, and another thread can do the work.
#pragma once

#include "symbols/elf_file.h"

struct inflation;

bool has_dwarf_section(const struct elf_file *file, const char *name); // "line", say

// NULL if `file` can serve as it is. `force` asks for a copy even then. `file` must outlive this.
struct inflation *inflation_plan(const struct elf_file *file, bool force);
// Begins in the background, unless the work is big enough to disturb the profiled program.
void inflation_start(struct inflation *inflation);
// Frees `inflation` and gives the copy, or NULL. Damaged sections are empty in it.
struct elf_file *inflation_finish(struct inflation *inflation);
void inflation_cancel(struct inflation *inflation);
