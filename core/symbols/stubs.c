#include "symbols/stubs.h"

#include <string.h>

#include "arch/plt.h"
#include "symbols/addresses.h"

static const struct plt_format *format_of(const struct elf_file *file)
{
    int machine = ((const Elf64_Ehdr *)file->image.start)->e_machine;
    return machine == EM_AARCH64 ? &aarch64_plt : &x86_64_plt;
}

static Elf64_Rela relocation_at(struct bytes table, size_t index)
{
    Elf64_Rela relocation = {0};
    if (index < table.size / sizeof relocation)
        memcpy(&relocation, table.start + index * sizeof relocation, sizeof relocation);
    return relocation;
}

static void add_entries(symbol_list *symbols, const struct elf_file *file, struct section section)
{
    struct bytes relocations = elf_file_section_named(file, ".rela.plt").bytes;
    for (size_t done = 0; done < section.bytes.size;) {
        size_t left = section.bytes.size - done;
        uint64_t address = section.header.sh_addr + done;
        struct plt_entry entry = format_of(file)->decode(section.bytes.start + done, left, address);
        if (entry.by_relocation)
            entry.slot = relocation_at(relocations, entry.relocation).r_offset;
        VEC_PUSH(symbols, (struct symbol){.address = address,
                                          .slot = entry.slot,
                                          .size = lower_of(entry.size, left),
                                          .kind = SYMBOL_STUB});
        done += entry.size;
    }
}

void stubs_read(symbol_list *symbols, const struct elf_file *file)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        add_entries(symbols, file, elf_file_section_named(file, names[index]));
}

static void add_slots(slot_list *slots, const struct elf_file *file, struct section section)
{
    struct elf_symbols table = elf_symbols_in(file, elf_file_section(file, section.header.sh_link));
    uint32_t resolved = format_of(file)->resolver_relocation;
    for (size_t index = 0; index < section.bytes.size / sizeof(Elf64_Rela); index++) {
        Elf64_Rela relocation = relocation_at(section.bytes, index);
        struct slot_target target = {.slot = relocation.r_offset};
        size_t symbol = ELF64_R_SYM(relocation.r_info);
        if (ELF64_R_TYPE(relocation.r_info) == resolved)
            target.resolver = relocation.r_addend;
        else if (symbol && symbol < table.count)
            target.name = string_at(table.names, table.items[symbol].st_name);
        else
            continue;
        VEC_PUSH(slots, target);
    }
}

void slots_read(slot_list *slots, const struct elf_file *file)
{
    for (size_t index = 1, count = elf_file_section_count(file); index < count; index++) {
        struct section section = elf_file_section(file, index);
        if (section.header.sh_type == SHT_RELA && section.header.sh_flags & SHF_ALLOC)
            add_slots(slots, file, section);
    }
    SORT_BY_ADDRESS(slots);
}
