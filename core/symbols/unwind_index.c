// libdw splits .eh_frame into entries but keeps the range of a whole entry to itself.
#include "symbols/unwind_index.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symbols/cursor.h"

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

// `bias` turns a pointer into the image into an ELF address.
static uint64_t read_pointer(struct cursor *cursor, uint8_t encoding, uint64_t bias)
{
    static const uint8_t sizes[DW_EH_PE_signed] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    uint64_t base = (encoding & BASE_MASK) == DW_EH_PE_pcrel ? (uintptr_t)cursor->next + bias : 0;
    uint64_t size = sizes[encoding % DW_EH_PE_signed];
    bool is_signed = encoding & DW_EH_PE_signed;
    if (!size)
        return base + read_leb128(cursor, is_signed);
    return base + extend_sign(read_unsigned(cursor, size), is_signed ? 8 * size : 0);
}

static int read_entry(const struct unwind_index *index, Dwarf_Off offset, Dwarf_Off *next,
                      Dwarf_CFI_Entry *entry)
{
    Elf_Data data = {.d_buf = (void *)index->frames.start, .d_size = index->frames.size};
    if (offset >= data.d_size)
        return 1;
    return dwarf_next_cfi(index->file->image.start, &data, true, offset, next, entry);
}

static uint8_t address_encoding(const Dwarf_CIE *common)
{
    struct cursor cursor = {.next = common->augmentation_data};
    if (common->augmentation[0] != 'z' || !cursor.next)
        return DW_EH_PE_absptr;
    cursor.end = cursor.next + common->augmentation_data_size;
    for (const char *letter = common->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return read_byte(&cursor);
        if (*letter == 'L')
            read_byte(&cursor);
        if (*letter == 'P')
            read_pointer(&cursor, read_byte(&cursor), 0);
    }
    return DW_EH_PE_absptr;
}

// What an entry says about its code.
struct described {
    struct range range;
    bool has_frame; // already at its first instruction, so that no call can lead there
};

static bool read_description(const struct unwind_index *index, const Dwarf_CFI_Entry *entry,
                             struct described *code)
{
    struct range *range = &code->range;
    Dwarf_CFI_Entry common;
    Dwarf_Off next;
    if (dwarf_cfi_cie_p(entry) || read_entry(index, entry->fde.CIE_pointer, &next, &common) != 0 ||
        !dwarf_cfi_cie_p(&common))
        return false;
    uint8_t encoding = address_encoding(&common.cie);
    struct cursor cursor = {.next = entry->fde.start, .end = entry->fde.end};
    range->start =
        read_pointer(&cursor, encoding, index->frames_address - (uintptr_t)index->frames.start);
    range->end = range->start + read_pointer(&cursor, encoding & FORMAT_MASK, 0);
    // A signal trampoline's entry starts a byte early, for unwinders that look before the address.
    range->start += strchr(common.cie.augmentation, 'S') && range->start % 2;
    bool is_whole = !cursor.failed && range->start < range->end;
    if (common.cie.augmentation[0] == 'z')
        read_bytes(&cursor, read_leb128(&cursor, false));
    uint8_t first = read_byte(&cursor);
    code->has_frame = first == DW_CFA_def_cfa || first == DW_CFA_def_cfa_offset ||
                      first == DW_CFA_def_cfa_register || first == DW_CFA_def_cfa_expression;
    return is_whole;
}

// The linker's table spares us a pass over every entry.
static bool read_search_table(struct unwind_index *index)
{
    const Elf64_Phdr *segment = elf_file_segment(index->file, PT_GNU_EH_FRAME);
    struct bytes table =
        segment ? elf_file_bytes_at(index->file, segment->p_vaddr) : (struct bytes){0};
    if (!table.start)
        return false;
    struct cursor cursor = cursor_over(table);
    uint64_t bias = segment->p_vaddr - (uintptr_t)table.start;
    uint8_t version = read_byte(&cursor), frames_encoding = read_byte(&cursor);
    uint8_t count_encoding = read_byte(&cursor), encoding = read_byte(&cursor);
    index->frames_address = read_pointer(&cursor, frames_encoding, bias);
    index->frames = elf_file_bytes_at(index->file, index->frames_address);
    uint64_t count = read_pointer(&cursor, count_encoding, bias);
    int32_t pair[2];
    if (cursor.failed || version != 1 || encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        count > (cursor.end - cursor.next) / sizeof pair)
        return false;
    VEC_RESERVE(&index->entries, count);
    for (uint64_t done = 0; done < count; done++) {
        memcpy(pair, cursor.next + done * sizeof pair, sizeof pair);
        struct unwind_entry entry = {segment->p_vaddr + pair[0],
                                     segment->p_vaddr + pair[1] - index->frames_address};
        if (!index->entries.count || entry.start > VEC_LAST(&index->entries).start)
            VEC_PUSH(&index->entries, entry);
    }
    return true;
}

static void scan_frames(struct unwind_index *index)
{
    struct section section = elf_file_section_named(index->file, ".eh_frame");
    index->frames = section.bytes;
    index->frames_address = section.header.sh_addr;
    Dwarf_CFI_Entry entry;
    struct described code;
    for (Dwarf_Off offset = 0, next; read_entry(index, offset, &next, &entry) == 0; offset = next)
        if (read_description(index, &entry, &code))
            VEC_PUSH(&index->entries, (struct unwind_entry){code.range.start, offset});
    SORT_BY_ADDRESS(&index->entries);
}

void unwind_index_read(struct unwind_index *index, const struct elf_file *file)
{
    *index = (struct unwind_index){.file = file};
    if (!read_search_table(index))
        scan_frames(index);
}

void unwind_index_free(struct unwind_index *index)
{
    VEC_FREE(&index->entries);
    map_free(&index->wholes);
}

uint64_t unwind_index_next(const struct unwind_index *index, uint64_t address)
{
    size_t below = COUNT_UP_TO(&index->entries, address);
    return below < index->entries.count ? index->entries.items[below].start : UINT64_MAX;
}

// GCC describes a cold part straight after its function, and the linker puts its code further down.
static void find_cold_parts(struct unwind_index *index)
{
    Dwarf_CFI_Entry entry;
    Dwarf_Off last_common = 0;
    struct described code, last = {0};
    index->knows_cold_parts = true;
    for (Dwarf_Off offset = 0, next; read_entry(index, offset, &next, &entry) == 0; offset = next) {
        if (!read_description(index, &entry, &code))
            continue;
        if (code.has_frame && !last.has_frame && code.range.start < last.range.start &&
            entry.fde.CIE_pointer == last_common)
            map_slot(&index->wholes, code.range.start, 0)->number = last.range.start;
        last = code;
        last_common = entry.fde.CIE_pointer;
    }
}

bool unwind_index_find(struct unwind_index *index, uint64_t address, struct range *range,
                       uint64_t *whole)
{
    size_t below = COUNT_UP_TO(&index->entries, address);
    if (below == 0)
        return false;
    const struct unwind_entry *nearest = &index->entries.items[below - 1];
    Dwarf_CFI_Entry entry;
    Dwarf_Off next;
    struct described code;
    if (read_entry(index, nearest->offset, &next, &entry) != 0 ||
        !read_description(index, &entry, &code))
        return false;
    if (code.has_frame && !index->knows_cold_parts)
        find_cold_parts(index);
    *whole = map_get(&index->wholes, code.range.start, 0).number;
    *range = code.range;
    range->start = higher_of(range->start, nearest->start);
    if (below < index->entries.count)
        range->end = lower_of(range->end, nearest[1].start);
    return range->start <= address && address < range->end;
}
