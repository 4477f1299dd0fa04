// Each byte of the code that ran has a cell. Line tables paint the cells, then inlined calls do,
// outermost first; runs of equal cells become rows. So rows never overlap, whatever DWARF claims.
#include "symbols/lines.h"

#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/entries.h"

enum { DEEPEST_SCOPE = 1000 };

struct cell {
    uint32_t unit; // 0 while unpainted
    text_id file;
    uint32_t line;
    row_id inlined;
};

struct strip {
    struct range range;
    size_t first_cell;
};

struct painter {
    struct profile *profile;
    VEC(struct strip) strips; // in order, and apart
    struct cell *cells;
    struct line_sections sections;
    struct map names; // of inlined functions, by their string in the DWARF

    uint32_t unit;
    bool has_methods;
    struct line_table table;
    text_id *paths; // by file, made on first use
};

static void lay_out_strips(struct painter *painter, const range_list *code)
{
    size_t cell_count = 0;
    VEC_EACH (range, code) {
        if (range->start >= range->end)
            continue;
        if (!painter->strips.count || range->start > VEC_LAST(&painter->strips).range.end)
            VEC_PUSH(&painter->strips, (struct strip){{range->start, range->start}, cell_count});
        struct strip *last = &VEC_LAST(&painter->strips);
        last->range.end = higher_of(last->range.end, range->end);
        cell_count = last->first_cell + (last->range.end - last->range.start);
    }
    painter->cells = allocate(cell_count * sizeof *painter->cells);
}

static size_t cells_before(const struct painter *painter, uint64_t address)
{
    size_t below = COUNT_UP_TO(&painter->strips, address);
    if (!below || !painter->strips.items)
        return 0;
    const struct strip *strip = &painter->strips.items[below - 1];
    return strip->first_cell + (lower_of(address, strip->range.end) - strip->range.start);
}

// Linkers move what they discard to address 0 or 1.
static struct range cells_of(const struct painter *painter, struct range addresses)
{
    if (addresses.start <= 1)
        return (struct range){0};
    return (struct range){cells_before(painter, addresses.start),
                          cells_before(painter, addresses.end)};
}

// Steps to the next of an entry's ranges that has cells. `position` starts zeroed.
struct range_position {
    ptrdiff_t offset;
    Dwarf_Addr base;
};

static bool next_cells(const struct painter *painter, Dwarf_Die *entry,
                       struct range_position *position, struct range *cells)
{
    struct range addresses;
    while ((position->offset = dwarf_ranges(entry, position->offset, &position->base,
                                            &addresses.start, &addresses.end)) > 0) {
        *cells = cells_of(painter, addresses);
        if (cells->start < cells->end)
            return true;
    }
    return false;
}

static bool ran(const struct painter *painter, Dwarf_Die *entry)
{
    return next_cells(painter, entry, &(struct range_position){0}, &(struct range){0});
}

static text_id path_of(struct painter *painter, uint64_t file)
{
    if (file >= painter->table.files.count)
        return 0;
    if (!painter->paths[file]) {
        char *path = line_table_path(&painter->table, file);
        painter->paths[file] = profile_add_text(painter->profile, path);
        free(path);
    }
    return painter->paths[file];
}

// Several units can describe one inline function or template. The linker kept the first's code.
static void paint_lines(struct painter *painter)
{
    for (struct source_range source; line_table_next(&painter->table, &source);) {
        struct range cells = cells_of(painter, source.range);
        for (size_t index = cells.start; index < cells.end; index++)
            if (!painter->cells[index].unit)
                painter->cells[index] =
                    (struct cell){painter->unit, path_of(painter, source.file), source.line, 0};
    }
}

// The linkage name has the namespace and the parameters, as the names of symbols do.
static text_id name_of(struct painter *painter, Dwarf_Die *call)
{
    const char *linked = entry_linkage_name(call), *name = entry_string(call, DW_AT_name);
    union map_value *known = map_slot(&painter->names, (uintptr_t)linked, (uintptr_t)name);
    if (!known->number) {
        char *plain = linked ? demangle(linked) : NULL;
        known->number = profile_add_text(painter->profile, plain ? plain : name);
        free(plain);
    }
    return known->number;
}

static row_id add_inline(struct painter *painter, Dwarf_Die *call, row_id outer)
{
    uint64_t line = entry_number(call, DW_AT_call_line, 0);
    struct inline_row row = {.outer = outer, .call_line = line ? (int64_t)line : PROFILE_NIL};
    row.name = name_of(painter, call);
    row.call_file = path_of(painter, entry_number(call, DW_AT_call_file, UINT64_MAX));
    VEC_PUSH(&painter->profile->inlines, row);
    return painter->profile->inlines.count;
}

// Gives 0 if none of the call ran.
static row_id paint_inline(struct painter *painter, Dwarf_Die *call, row_id outer)
{
    row_id row = 0;
    struct range cells;
    for (struct range_position position = {0}; next_cells(painter, call, &position, &cells);) {
        for (size_t index = cells.start; index < cells.end; index++) {
            if (painter->cells[index].unit != painter->unit)
                continue;
            row = row ? row : add_inline(painter, call, outer);
            painter->cells[index].inlined = row;
        }
    }
    return row;
}

struct scope {
    Dwarf_Die entry;
    row_id inlined;
    bool dead; // in a function that did not run, though functions nested in it may have
};

// Paints the entry if it is an inlined call. Returns whether its children matter.
static bool visit(struct painter *painter, struct scope *scope)
{
    switch (dwarf_tag(&scope->entry)) {
    case DW_TAG_subprogram:
        if (dwarf_hasattr(&scope->entry, DW_AT_declaration))
            return false;
        scope->inlined = 0;
        scope->dead = !ran(painter, &scope->entry);
        return true;
    case DW_TAG_inlined_subroutine:
        scope->inlined = scope->dead ? 0 : paint_inline(painter, &scope->entry, scope->inlined);
        return scope->inlined;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        return painter->has_methods;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    default:
        return false;
    }
}

// Returns the null entry that ends the children, or NULL. Going on from there spares libdw a second
// pass over them, which it needs to find a sibling in clang's and rustc's DWARF.
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SCOPE bounds it
static uint8_t *paint_children(struct painter *painter, struct scope *parent, int depth)
{
    Dwarf_Die entry;
    if (depth > DEEPEST_SCOPE || dwarf_child(&parent->entry, &entry) != 0)
        return NULL;
    for (;;) {
        struct scope scope = {entry, parent->inlined, parent->dead};
        uint8_t *end = visit(painter, &scope) ? paint_children(painter, &scope, depth + 1) : NULL;
        if (end) {
            entry = (Dwarf_Die){.addr = end + 1, .cu = entry.cu};
            if (dwarf_tag(&(Dwarf_Die){.addr = entry.addr, .cu = entry.cu}) == DW_TAG_invalid)
                return entry.addr;
        } else {
            int status = dwarf_siblingof(&scope.entry, &entry);
            if (status != 0)
                return status > 0 ? entry.addr : NULL;
        }
    }
}

static void paint_unit(struct painter *painter, Dwarf_CU *unit, Dwarf_Die *root)
{
    painter->unit++;
    line_table_open(&painter->table, &painter->sections,
                    entry_number(root, DW_AT_stmt_list, UINT64_MAX),
                    entry_string(root, DW_AT_comp_dir));
    painter->paths = allocate(painter->table.files.count * sizeof *painter->paths);
    paint_lines(painter);

    struct scope scope = {0};
    dwarf_cu_info(unit, NULL, NULL, NULL, &scope.entry, NULL, NULL, NULL); // in a .dwo file
    if (!scope.entry.addr)
        scope.entry = *root;
    int language = dwarf_srclang(&scope.entry);
    painter->has_methods =
        language != DW_LANG_C89 && language != DW_LANG_C99 && language != DW_LANG_C11;
    paint_children(painter, &scope, 0);

    free(painter->paths);
    line_table_close(&painter->table);
}

// Line 0 is the compiler's way to say that code has no line.
static void add_rows(const struct painter *painter, const struct strip *strip, row_id module)
{
    const struct cell *cells = &painter->cells[strip->first_cell];
    size_t count = strip->range.end - strip->range.start;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && memcmp(&cells[start], &cells[end], sizeof *cells) == 0)
            end++;
        if (cells[start].file && cells[start].line)
            (void)PROFILE_ADD(painter->profile, lines, .module = module,
                              .address = (int64_t)(strip->range.start + start),
                              .size = (int64_t)(end - start), .file = cells[start].file,
                              .line = cells[start].line, .inlined = cells[start].inlined);
    }
}

void lines_describe(struct module *module, const range_list *code)
{
    Dwarf *dwarf = code->count ? module_dwarf(module->original) : NULL;
    if (!dwarf)
        return;
    struct painter painter = {.profile = module->modules->profile,
                              .sections = module_line_sections(module->original)};
    lay_out_strips(&painter, code);
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        if (root.addr && ran(&painter, &root))
            paint_unit(&painter, unit, &root);
    VEC_EACH (strip, &painter.strips)
        add_rows(&painter, strip, module->row);
    VEC_FREE(&painter.strips);
    free(painter.cells);
    map_free(&painter.names);
}
