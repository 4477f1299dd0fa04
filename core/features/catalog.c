#include "features/catalog.h"

#include <string.h>

#include "symbols/debug_info.h"
#include "symbols/demangle.h"

enum { DEEPEST_SCOPE = 64 };

static const char *scope_name(Dwarf_Die *entry)
{
    bool is_anonymous = dwarf_tag(entry) == DW_TAG_namespace && !*entry_name(entry);
    return is_anonymous ? "(anonymous namespace)" : entry_name(entry);
}

static bool visit_scope(Dwarf_Die *parent, const char *scope, int depth, entry_visitor *visit,
                        void *context)
{
    bool goes_on = true;
    for (Dwarf_Die child = {0}; goes_on && entry_next_child(parent, &child);) {
        goes_on = visit(context, &child, scope);
        if (goes_on && depth < DEEPEST_SCOPE && dwarf_haschildren(&child) > 0 &&
            (dwarf_tag(&child) == DW_TAG_namespace || type_is_class(&child))) {
            char *inner = format_text("%s%s::", scope, scope_name(&child));
            goes_on = visit_scope(&child, inner, depth + 1, visit, context);
            free(inner);
        }
    }
    return goes_on;
}

void unit_visit(Dwarf_Die *unit, entry_visitor *visit, void *context)
{
    visit_scope(unit, "", 0, visit, context);
}

// Steps to the next unit. `contents` is in a .dwo file if the unit is only a skeleton.
static bool next_unit(Dwarf *dwarf, Dwarf_CU **unit, Dwarf_Die *root, Dwarf_Die *contents)
{
    uint8_t kind;
    if (!dwarf || dwarf_get_units(dwarf, *unit, unit, NULL, &kind, root, contents) != 0)
        return false;
    if (kind != DW_UT_skeleton || !contents->addr)
        *contents = *root;
    return true;
}

static bool visit_units(Dwarf *dwarf, entry_visitor *visit, void *context)
{
    Dwarf_Die root, contents;
    for (Dwarf_CU *unit = NULL; next_unit(dwarf, &unit, &root, &contents);)
        if (contents.addr && !visit_scope(&contents, "", 0, visit, context))
            return false;
    return true;
}

void module_visit(struct module *module, entry_visitor *visit, void *context)
{
    Dwarf *dwarf = module->file ? module_dwarf(module) : NULL;
    if (dwarf && visit_units(dwarf, visit, context))
        visit_units(module_shared_dwarf(module), visit, context);
}

struct search {
    uint64_t address;
    Dwarf_Die *found;
};

static int check_subprogram(Dwarf_Die *subprogram, void *context)
{
    struct search *search = context;
    if (dwarf_haspc(subprogram, search->address) <= 0)
        return DWARF_CB_OK;
    *search->found = *subprogram;
    return DWARF_CB_ABORT;
}

bool subprogram_at(struct place entry, Dwarf_Die *subprogram)
{
    struct module *module = entry.module->original;
    Dwarf *dwarf = module->file ? module_dwarf(module) : NULL;
    struct search search = {entry.address, subprogram};
    Dwarf_Die root, contents;
    for (Dwarf_CU *unit = NULL; next_unit(dwarf, &unit, &root, &contents);)
        if (root.addr && dwarf_haspc(&root, entry.address) > 0 &&
            dwarf_srclang(&contents) != DW_LANG_Mips_Assembler &&
            dwarf_getfuncs(&contents, check_subprogram, &search, 0) > 0)
            return true;
    return false;
}

static void *origin_of(Dwarf_Die entry)
{
    for (int step = 0; step < DEEPEST_SCOPE && dwarf_hasattr(&entry, DW_AT_abstract_origin); step++)
        entry_follow(&entry, DW_AT_abstract_origin, &entry);
    return entry.addr;
}

static void note_inlined(struct map *inlined, Dwarf_Die *parent, const void *host, int depth)
{
    EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && origin_of(child) != host)
            map_slot(inlined, (uintptr_t)origin_of(child), 0)->number = true;
        if (depth < DEEPEST_SCOPE &&
            (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
             tag == DW_TAG_inlined_subroutine))
            note_inlined(inlined, &child, tag == DW_TAG_subprogram ? origin_of(child) : host,
                         depth + 1);
    }
}

// gcc gives DW_AT_inline to what it has only cloned, so this looks for the copies themselves.
bool catalog_was_inlined(struct catalog *catalog, Dwarf_Die *subprogram)
{
    Dwarf_Die unit;
    if (dwarf_hasattr(subprogram, DW_AT_abstract_origin) &&
        dwarf_diecu(subprogram, &unit, NULL, NULL) &&
        !map_slot(&catalog->inlined, (uintptr_t)unit.addr, 0)->number++)
        note_inlined(&catalog->inlined, &unit, NULL, 0);
    return map_get(&catalog->inlined, (uintptr_t)origin_of(*subprogram), 0).number;
}

// Compilers and the demangler differ on spaces.
static uint64_t hash_name(const char *scope, const char *name)
{
    char *text = format_text("%s%s", scope, name);
    size_t size = 0;
    for (const char *next = text; *next; next++)
        if (*next != ' ')
            text[size++] = *next;
    uint64_t hash = hash_bytes(text, size) | 1;
    free(text);
    return hash;
}

struct indexing {
    struct catalog *catalog;
    struct module *module;
};

static void define(struct indexing *indexing, uint64_t hash, Dwarf_Die *record)
{
    union map_value *slot =
        map_slot(&indexing->catalog->definitions, (uintptr_t)indexing->module, hash);
    if (!slot->pointer)
        slot->pointer =
            memcpy(POOL_NEW(&indexing->catalog->pool, Dwarf_Die), record, sizeof *record);
}

// DWARF may say Box<long int> where symbols say Box<long>. A method has the symbols' spelling.
static void define_as_linked(struct indexing *indexing, Dwarf_Die *record)
{
    EACH_CHILD (method, record) {
        const char *linked = entry_linkage_name(&method);
        if (!linked || !entry_number(&method, DW_AT_virtuality, 0))
            continue;
        char *name = demangle(linked), *suffix = format_text("::%s(", entry_name(&method));
        char *end = name ? strstr(name, suffix) : NULL;
        if (end) {
            *end = '\0';
            define(indexing, hash_name("", name), record);
        }
        free(suffix);
        return free(name);
    }
}

static bool index_class(void *context, Dwarf_Die *entry, const char *scope)
{
    struct indexing *indexing = context;
    if (!type_is_class(entry) || !*entry_name(entry))
        return true;
    uint64_t hash = hash_name(scope, entry_name(entry));
    if (dwarf_hasattr(entry, DW_AT_declaration)) {
        map_slot(&indexing->catalog->declarations, (uintptr_t)entry->addr, 0)->number = hash;
        return true;
    }
    define(indexing, hash, entry);
    if (dwarf_hasattr(entry, DW_AT_containing_type))
        define_as_linked(indexing, entry);
    return true;
}

static void index_module(struct catalog *catalog, struct module *module)
{
    if (!map_slot(&catalog->modules, (uintptr_t)module, 0)->number++)
        module_visit(module, index_class, &(struct indexing){catalog, module});
}

static bool find(struct catalog *catalog, struct module *module, uint64_t hash, Dwarf_Die *record)
{
    index_module(catalog, module);
    const Dwarf_Die *found = map_get(&catalog->definitions, (uintptr_t)module, hash).pointer;
    if (found && module->file)
        *record = *found;
    return found && module->file;
}

bool catalog_find(struct catalog *catalog, struct module *module, const char *name,
                  Dwarf_Die *record)
{
    return find(catalog, module, hash_name("", name), record);
}

static uint64_t declared_name(struct catalog *catalog, struct module *module, Dwarf_Die *record)
{
    index_module(catalog, module);
    return map_get(&catalog->declarations, (uintptr_t)record->addr, 0).number;
}

bool catalog_complete(struct catalog *catalog, struct module *module, Dwarf_Die *record)
{
    return !dwarf_hasattr(record, DW_AT_declaration) ||
           find(catalog, module, declared_name(catalog, module, record), record);
}

bool catalog_is_string(struct catalog *catalog, struct module *module, Dwarf_Die *record)
{
    const char *name = "basic_string<char, std::char_traits<char>, std::allocator<char> >";
    return declared_name(catalog, module, record) == hash_name("std::__cxx11::", name);
}

void catalog_free(struct catalog *catalog)
{
    map_free(&catalog->modules);
    map_free(&catalog->inlined);
    map_free(&catalog->definitions);
    map_free(&catalog->declarations);
    pool_free(&catalog->pool);
}
