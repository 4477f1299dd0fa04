#include "symbols/line_table.h"

#include <dwarf.h>

enum { LAST_OPCODE = 255 };

struct header {
    struct cursor cursor;
    const struct line_sections *sections;
    size_t offset_size;
};

struct field {
    const char *text;
    uint64_t number;
};

static struct field read_field(struct header *header, uint64_t form)
{
    static const uint8_t sizes[] = {[DW_FORM_data1] = 1,
                                    [DW_FORM_data2] = 2,
                                    [DW_FORM_data4] = 4,
                                    [DW_FORM_data8] = 8,
                                    [DW_FORM_data16] = 16};
    struct cursor *cursor = &header->cursor;
    struct field field = {.text = ""};
    if (form == DW_FORM_string)
        field.text = read_string(cursor);
    else if (form == DW_FORM_line_strp || form == DW_FORM_strp)
        field.text = string_at(form == DW_FORM_strp ? header->sections->strings
                                                    : header->sections->line_strings,
                               read_unsigned(cursor, header->offset_size));
    else if (form == DW_FORM_udata)
        field.number = read_leb128(cursor, false);
    else if (form == DW_FORM_block)
        read_bytes(cursor, read_leb128(cursor, false));
    else if (form < COUNT_OF(sizes) && sizes[form])
        field.number = read_unsigned(cursor, sizes[form]);
    else
        cursor_fail(cursor);
    return field;
}

// DWARF 5 describes the fields of a list, then gives its entries.
static void read_described_list(struct header *header, struct line_table *table, bool of_folders)
{
    struct cursor *cursor = &header->cursor;
    uint8_t field_count = read_byte(cursor);
    struct cursor description = *cursor;
    for (int index = 0; index < 2 * field_count; index++)
        read_leb128(cursor, false);
    for (uint64_t left = read_leb128(cursor, false); left && field_count && !cursor->failed;
         left--) {
        struct source_file entry = {.name = ""};
        struct cursor fields = description;
        for (int index = 0; index < field_count; index++) {
            uint64_t content = read_leb128(&fields, false);
            struct field field = read_field(header, read_leb128(&fields, false));
            if (content == DW_LNCT_path)
                entry.name = field.text;
            if (content == DW_LNCT_directory_index)
                entry.folder = field.number;
        }
        if (of_folders)
            VEC_PUSH(&table->folders, entry.name);
        else
            VEC_PUSH(&table->files, entry);
    }
}

// Before DWARF 5 both lists count from 1.
static void read_plain_lists(struct cursor *cursor, struct line_table *table,
                             const char *compiler_folder)
{
    VEC_PUSH(&table->folders, compiler_folder ? compiler_folder : "");
    for (const char *name = read_string(cursor); *name; name = read_string(cursor))
        VEC_PUSH(&table->folders, name);
    VEC_PUSH(&table->files, (struct source_file){.name = ""});
    for (const char *name = read_string(cursor); *name; name = read_string(cursor)) {
        uint64_t folder = read_leb128(cursor, false);
        VEC_PUSH(&table->files, (struct source_file){name, folder});
        read_leb128(cursor, false); // time
        read_leb128(cursor, false); // size
    }
}

static void start_sequence(struct line_table *table)
{
    table->address = 0;
    table->file = table->line = 1;
    table->discarded = true; // until it is given an address
}

void line_table_open(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *compiler_folder)
{
    struct cursor section = cursor_over(sections->lines);
    struct header header = {.sections = sections, .offset_size = sizeof(uint32_t)};
    read_bytes(&section, offset);
    uint64_t length = read_unsigned(&section, header.offset_size);
    if (length == UINT32_MAX)
        length = read_unsigned(&section, header.offset_size = sizeof(uint64_t));
    struct cursor unit = cursor_over(read_bytes(&section, length));
    uint64_t version = read_unsigned(&unit, 2);
    read_bytes(&unit, version >= 5 ? 2 : 0); // the sizes of addresses and segments
    header.cursor = cursor_over(read_bytes(&unit, read_unsigned(&unit, header.offset_size)));

    *table = (struct line_table){.program = unit};
    table->address_step = read_byte(&header.cursor);
    read_bytes(&header.cursor, version >= 4 ? 2 : 1); // operations per instruction, is_stmt
    table->line_base = (int8_t)read_byte(&header.cursor);
    table->line_range = read_byte(&header.cursor);
    table->operand_counts = read_bytes(&header.cursor, read_byte(&header.cursor) - 1);
    if (version >= 5) {
        read_described_list(&header, table, true);
        read_described_list(&header, table, false);
    } else {
        read_plain_lists(&header.cursor, table, compiler_folder);
    }
    if (header.cursor.failed || !table->line_range || version < 2 || version > 5)
        cursor_fail(&table->program);
    start_sequence(table);
}

enum outcome { GOES_ON, ROW, LAST_ROW };

static enum outcome run_extended(struct line_table *table)
{
    struct cursor operands =
        cursor_over(read_bytes(&table->program, read_leb128(&table->program, false)));
    uint8_t opcode = read_byte(&operands);
    if (opcode == DW_LNE_set_address) {
        table->address = read_unsigned(&operands, sizeof table->address);
        table->discarded = table->address == 0 || table->address >= UINT64_MAX - 1;
    }
    return opcode == DW_LNE_end_sequence ? LAST_ROW : GOES_ON;
}

static enum outcome run_opcode(struct line_table *table)
{
    struct cursor *program = &table->program;
    unsigned opcode = read_byte(program), first_special = table->operand_counts.size + 1;
    if (opcode >= first_special) {
        table->address +=
            (uint64_t)table->address_step * ((opcode - first_special) / table->line_range);
        table->line += table->line_base + (int)((opcode - first_special) % table->line_range);
        return ROW;
    }
    switch (opcode) {
    case 0:
        return run_extended(table);
    case DW_LNS_copy:
        return ROW;
    case DW_LNS_advance_pc:
        table->address += table->address_step * read_leb128(program, false);
        break;
    case DW_LNS_const_add_pc:
        table->address +=
            (uint64_t)table->address_step * ((LAST_OPCODE - first_special) / table->line_range);
        break;
    case DW_LNS_fixed_advance_pc:
        table->address += read_unsigned(program, 2);
        break;
    case DW_LNS_advance_line:
        table->line += read_leb128(program, true);
        break;
    case DW_LNS_set_file:
        table->file = read_leb128(program, false);
        break;
    default:
        for (int left = table->operand_counts.start[opcode - 1]; left > 0; left--)
            read_leb128(program, false);
    }
    return GOES_ON;
}

bool line_table_next(struct line_table *table, struct source_range *result)
{
    while (table->program.next != table->program.end) {
        // The registers hold the last row, or the start of a sequence.
        *result = (struct source_range){{table->address, 0}, table->file, (uint32_t)table->line};
        bool real = !table->discarded;
        enum outcome outcome = GOES_ON;
        while (outcome == GOES_ON && table->program.next != table->program.end)
            outcome = run_opcode(table);
        result->range.end = table->address;
        if (outcome == LAST_ROW)
            start_sequence(table);
        if (real && outcome != GOES_ON && result->range.start < result->range.end)
            return true;
    }
    return false;
}

// Drops empty parts and ".", and ".." with the part before it.
static char *simplified(const char *path)
{
    char *result = allocate(strlen(path) + 2), *root = result, *end;
    if (*path == '/')
        *root++ = '/';
    end = root;
    for (size_t length, depth = 0; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool upwards = length == 2 && strncmp(path, "..", 2) == 0;
        if (upwards && depth) {
            char *slash = memrchr(root, '/', end - root);
            end = slash ? slash : root;
            depth--;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            if (end > root)
                *end++ = '/';
            end = mempcpy(end, path, length);
            depth += !upwards;
        }
    }
    *end = '\0';
    return result;
}

static bool leads_elsewhere(const char *path, const char *shorter)
{
    struct stat real, guessed;
    return *path == '/' && strstr(path, "/../") && stat(path, &real) == 0 &&
           (stat(shorter, &guessed) != 0 || real.st_ino != guessed.st_ino);
}

char *line_table_path(const struct line_table *table, uint64_t file)
{
    const struct source_file *source = file < table->files.count ? &table->files.items[file] : NULL;
    if (!source || !*source->name || source->folder >= table->folders.count)
        return NULL;
    const char *folder = *source->name == '/' ? "" : table->folders.items[source->folder];
    bool rooted = *source->name == '/' || *folder == '/' || source->folder == 0;
    const char *base = rooted ? "" : table->folders.items[0];
    char *path =
        format_text("%s%s%s%s%s", base, *base ? "/" : "", folder, *folder ? "/" : "", source->name);
    char *result = simplified(path);
    if (leads_elsewhere(path, result)) { // ".." followed a symbolic link
        free(result);
        result = realpath(path, NULL);
    }
    free(path);
    return result;
}

void line_table_close(struct line_table *table)
{
    VEC_FREE(&table->folders);
    VEC_FREE(&table->files);
}
