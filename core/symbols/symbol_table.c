#include "symbols/symbol_table.h"

#include <string.h>

#include "symbols/addresses.h"
#include "symbols/debug_file.h"
#include "symbols/stubs.h"

enum { VERSION_HIDDEN = 0x8000 };

struct elf_symbols elf_symbols_in(const struct elf_file *file, struct section section)
{
    if ((uintptr_t)section.bytes.start % _Alignof(Elf64_Sym) || !section.bytes.start)
        return (struct elf_symbols){0};
    return (struct elf_symbols){.items = (const Elf64_Sym *)section.bytes.start,
                                .count = section.bytes.size / sizeof(Elf64_Sym),
                                .names = elf_file_section(file, section.header.sh_link).bytes};
}

// For each section, the addresses that hold code.
static struct range *code_ranges(const struct elf_file *file, size_t count)
{
    struct range *ranges = allocate(count * sizeof *ranges);
    for (size_t index = 1; index < count; index++) {
        Elf64_Shdr header = elf_file_section(file, index).header;
        if (header.sh_flags & SHF_EXECINSTR)
            ranges[index] = (struct range){header.sh_addr, header.sh_addr + header.sh_size};
    }
    return ranges;
}

static bool classify(const Elf64_Sym *raw, struct symbol *symbol)
{
    int type = ELF64_ST_TYPE(raw->st_info);
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    // "$x" and "$d" mark code and data on AArch64; annobin's notes are not names either.
    if (type != STT_NOTYPE || !symbol->name[0] || strchr("$.", symbol->name[0]))
        return false;
    if (!raw->st_size)
        symbol->kind = ELF64_ST_BIND(raw->st_info) == STB_LOCAL ? SYMBOL_LABEL : SYMBOL_ENTRY;
    return true;
}

static bool is_obsolete(struct bytes versions, size_t index)
{
    Elf64_Versym version = 0;
    if (index < versions.size / sizeof version)
        memcpy(&version, versions.start + index * sizeof version, sizeof version);
    return version & VERSION_HIDDEN;
}

static bool add_table(symbol_list *symbols, const struct elf_file *file, const char *name,
                      struct bytes versions)
{
    struct elf_symbols table = elf_symbols_in(file, elf_file_section_named(file, name));
    size_t section_count = elf_file_section_count(file);
    struct range *code = code_ranges(file, section_count);
    uint32_t source = 0;
    VEC_RESERVE(symbols, symbols->count + table.count);
    for (size_t index = 1; index < table.count; index++) {
        const Elf64_Sym *raw = &table.items[index];
        struct symbol symbol = {.address = raw->st_value,
                                .name = string_at(table.names, raw->st_name),
                                .exported = ELF64_ST_BIND(raw->st_info) != STB_LOCAL,
                                .weak = ELF64_ST_BIND(raw->st_info) == STB_WEAK,
                                .indirect = ELF64_ST_TYPE(raw->st_info) == STT_GNU_IFUNC,
                                .obsolete = is_obsolete(versions, index)};
        if (ELF64_ST_TYPE(raw->st_info) == STT_FILE) // GNU ld lists hidden symbols under no name
            source = *symbol.name ? index : 0;
        struct range section = raw->st_shndx < section_count ? code[raw->st_shndx] : code[0];
        if (symbol.address < section.start || symbol.address >= section.end ||
            !classify(raw, &symbol))
            continue;
        symbol.source = symbol.exported ? 0 : source;
        symbol.size = lower_of(lower_of(raw->st_size, section.end - symbol.address), UINT32_MAX);
        VEC_PUSH(symbols, symbol);
    }
    free(code);
    return table.count > 0;
}

void symbols_read(symbol_list *symbols, struct module *module)
{
    struct bytes none = {0}, versions = elf_file_section_named(module->file, ".gnu.version").bytes;
    bool complete = add_table(symbols, module->file, ".symtab", none) &&
                    !elf_file_section_named(module->file, ".gnu_debuglink").bytes.start;
    if (!complete && !add_table(symbols, module_debug_file(module), ".symtab", none))
        add_table(symbols, module->file, ".dynsym", versions);
    stubs_read(symbols, module->file);
    SORT_BY_ADDRESS(symbols);
}

size_t symbol_name_length(const struct symbol *symbol)
{
    const char *name = symbol->name;
    size_t length = strcspn(name, "@");
    // Go has module versions in the middle of names.
    return length && !strpbrk(name, "/ ") ? length : strlen(name);
}

// Lower is better.
static uint64_t rank(const struct symbol *symbol)
{
    size_t length = symbol_name_length(symbol);
    bool obsolete = symbol->obsolete || (symbol->name[length] && symbol->name[length + 1] != '@');
    uint64_t flaws = length == 0;
    flaws = flaws * 2 + (symbol->kind != SYMBOL_FUNCTION);
    flaws = flaws * 2 + obsolete;
    flaws = flaws * 2 + !symbol->exported;
    flaws = flaws * 4 + lower_of(strspn(symbol->name, "_"), 3);
    flaws = flaws * 2 + symbol->weak;
    return flaws << 32 | length;
}

bool symbol_is_better(const struct symbol *symbol, const struct symbol *other)
{
    uint64_t ours = rank(symbol), theirs = rank(other);
    return ours != theirs ? ours < theirs : strcmp(symbol->name, other->name) < 0;
}
