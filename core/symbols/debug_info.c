#include "symbols/debug_info.h"

#include "symbols/debug_file.h"

struct debug_info {
    Dwarf *dwarf;
};

Dwarf *module_dwarf(struct module *module)
{
    if (!module->debug_info) {
        module->debug_info = NEW(struct debug_info);
        struct elf_file *file = module_debug_file(module);
        if (file || (file = module->file))
            module->debug_info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    }
    return module->debug_info->dwarf;
}

void debug_info_free(struct debug_info *info)
{
    if (info)
        dwarf_end(info->dwarf);
    free(info);
}
