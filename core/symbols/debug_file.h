// Finds debug files on this machine. Nothing is ever fetched.
#pragma once

#include "symbols/module.h"

// The module's separate debug file, by build ID or debuglink, or NULL. The module owns it.
struct elf_file *module_debug_file(struct module *module);

// The file in which dwz put what `file` shares with others, or NULL. The caller frees it.
struct elf_file *open_shared_debug_file(const struct elf_file *file);
