#include "features/dynamic_types.h"

#include <string.h>
#include <sys/mman.h>

#include "base/text.h"
#include "features/data_symbols.h"
#include "symbols/demangle.h"
#include "symbols/module.h"

#define TABLE_PREFIX "vtable for "

// An object points at `first_method`.
struct table_head {
    int64_t to_whole;
    uint64_t type_information, first_method;
};

// Modules are known by their code, so this goes by the executable mapping of the same file.
static struct place place_of_data(struct modules *modules, pid_t tid, remote_address address)
{
    mapping_list mappings = {0};
    mappings_read(&mappings, tid);
    const struct mapping *data = mappings_find(&mappings, address), *code = NULL;
    VEC_EACH (mapping, &mappings)
        if (data && data->inode && mapping->inode == data->inode &&
            mapping->device == data->device && mapping->protection & PROT_EXEC &&
            (!code || mapping->start <= address))
            code = mapping;
    struct place place = {0};
    if (code) {
        place = modules_locate(modules, tid, code);
        place.address += address - code->start;
    }
    mappings_free(&mappings);
    return place;
}

static void identify(struct dynamic_types *types, struct dynamic_type *type, struct place table,
                     struct module *fallback)
{
    const char *symbol = table.module && table.module->file ? data_symbol_at(table) : NULL;
    char *name = symbol ? demangle(symbol) : NULL;
    if (name && starts_with(name, TABLE_PREFIX)) {
        type->name = format_text("%s", name + strlen(TABLE_PREFIX));
        if (catalog_find(types->catalog, table.module, type->name, &type->record))
            type->module = table.module;
        else if (catalog_find(types->catalog, fallback, type->name, &type->record))
            type->module = fallback;
    }
    free(name);
}

const struct dynamic_type *dynamic_type_of(struct dynamic_types *types, struct view *view,
                                           struct location object, struct module *fallback)
{
    uint64_t table;
    struct table_head head;
    if (!view_word(view, object, &table))
        return NULL;
    struct location start = {.address = table - offsetof(struct table_head, first_method)};
    if (!view_read(view, start, &head, sizeof head))
        return NULL;
    // With its contents in the key, another table that comes to the same address is told apart.
    union map_value *slot = map_slot(&types->by_table, table, hash_bytes(&head, sizeof head));
    struct dynamic_type *type = slot->pointer;
    if (!type) {
        type = slot->pointer = NEW(struct dynamic_type);
        type->to_whole = head.to_whole;
        identify(types, type, place_of_data(types->modules, view->thread->tid, start.address),
                 fallback);
    }
    return type->name ? type : NULL;
}

void dynamic_types_free(struct dynamic_types *types)
{
    MAP_EACH (entry, &types->by_table) {
        free(((struct dynamic_type *)entry->value.pointer)->name);
        free(entry->value.pointer);
    }
    map_free(&types->by_table);
}
