#include "symbols/debug_info.h"

#include "symbols/debug_file.h"
#include "symbols/inflate.h"

struct dwarf_file {
    const struct elf_file *file;
    struct inflation *inflation; // under way
    struct elf_file *copy;
    Dwarf *dwarf;
};

struct debug_info {
    struct dwarf_file own, shared;
    struct elf_file *shared_file;
    bool opened;
};

static void begin(struct dwarf_file *source, const struct elf_file *file, bool force_copy)
{
    source->file = file;
    source->inflation = file ? inflation_plan(file, force_copy) : NULL;
    if (source->inflation)
        inflation_start(source->inflation);
}

static void finish(struct dwarf_file *source)
{
    if (source->inflation)
        source->file = source->copy = inflation_finish(source->inflation);
    source->inflation = NULL;
    if (source->file)
        source->dwarf = dwarf_begin_elf(source->file->elf, DWARF_C_READ, NULL);
}

void module_expect_dwarf(struct module *module)
{
    if (module->debug_info)
        return;
    struct debug_info *info = module->debug_info = NEW(struct debug_info);
    const struct elf_file *file = module->file;
    if (!has_dwarf_section(file, "info") && module_debug_file(module))
        file = module_debug_file(module);
    if (!has_dwarf_section(file, "info") && !has_dwarf_section(file, "frame"))
        return;
    // Given the link, libdw would look for the shared file itself and take a stale one.
    bool linked = elf_file_section_named(file, ".gnu_debugaltlink").bytes.start;
    info->shared_file = open_shared_debug_file(file);
    begin(&info->own, file, linked && !info->shared_file);
    begin(&info->shared, info->shared_file, false);
}

Dwarf *module_dwarf(struct module *module)
{
    module_expect_dwarf(module);
    struct debug_info *info = module->debug_info;
    if (!info->opened) {
        info->opened = true;
        finish(&info->own);
        finish(&info->shared);
        if (info->own.dwarf && info->shared.dwarf)
            dwarf_setalt(info->own.dwarf, info->shared.dwarf);
    }
    return info->own.dwarf;
}

Dwarf *module_shared_dwarf(struct module *module)
{
    return module_dwarf(module) ? module->debug_info->shared.dwarf : NULL;
}

struct line_sections module_line_sections(struct module *module)
{
    const struct elf_file *file = module_dwarf(module) ? module->debug_info->own.file : NULL;
    return (struct line_sections){.lines = elf_file_section_named(file, ".debug_line").bytes,
                                  .strings = elf_file_section_named(file, ".debug_str").bytes,
                                  .line_strings =
                                      elf_file_section_named(file, ".debug_line_str").bytes};
}

static void release(struct dwarf_file *source)
{
    dwarf_end(source->dwarf);
    inflation_cancel(source->inflation);
    elf_file_free(source->copy);
}

void module_free_dwarf(struct module *module)
{
    struct debug_info *info = module->debug_info;
    if (!info)
        return;
    release(&info->own);
    release(&info->shared);
    elf_file_free(info->shared_file);
    free(info);
    module->debug_info = NULL;
}
