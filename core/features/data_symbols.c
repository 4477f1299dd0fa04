#include "features/data_symbols.h"

#include <string.h>

#include "symbols/debug_file.h"
#include "symbols/symbol_table.h"

static struct elf_symbols fullest_table(struct module *module)
{
    const struct elf_file *files[] = {module->file, module_debug_file(module), module->file};
    const char *names[] = {".symtab", ".symtab", ".dynsym"};
    struct elf_symbols table = {0};
    for (size_t index = 0; index < COUNT_OF(files) && !table.count; index++)
        table = elf_symbols_in(files[index], elf_file_section_named(files[index], names[index]));
    return table;
}

static bool is_object(const Elf64_Sym *symbol)
{
    return ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF;
}

uint64_t data_symbol_address(struct module *module, const char *name)
{
    struct elf_symbols table = fullest_table(module);
    uint64_t address = 0;
    for (size_t index = 0; index < table.count; index++) {
        const Elf64_Sym *symbol = &table.items[index];
        if (!is_object(symbol) || strcmp(string_at(table.names, symbol->st_name), name) != 0)
            continue;
        if (address)
            return 0;
        address = symbol->st_value;
    }
    return address;
}

const char *data_symbol_at(struct place place)
{
    struct elf_symbols table = fullest_table(place.module);
    for (size_t index = 0; index < table.count; index++) {
        const Elf64_Sym *symbol = &table.items[index];
        if (is_object(symbol) && place.address - symbol->st_value < symbol->st_size)
            return string_at(table.names, symbol->st_name);
    }
    return NULL;
}

uint64_t data_symbol_slot(struct module *module, uint64_t address)
{
    const struct elf_file *file = module->file;
    struct elf_symbols table = elf_symbols_in(file, elf_file_section_named(file, ".dynsym"));
    struct bytes relocations = elf_file_section_named(file, ".rela.dyn").bytes;
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= relocations.size; at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        memcpy(&relocation, relocations.start + at, sizeof relocation);
        size_t type = ELF64_R_TYPE(relocation.r_info), symbol = ELF64_R_SYM(relocation.r_info);
        if ((type == R_X86_64_GLOB_DAT || type == R_AARCH64_GLOB_DAT) && symbol < table.count &&
            table.items[symbol].st_value == address)
            return relocation.r_offset;
    }
    return 0;
}
