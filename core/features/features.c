#include "features/features.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "arch/sampling.h"
#include "base/proc_file.h"
#include "features/objects.h"
#include "symbols/demangle.h"
#include "symbols/functions.h"

// Of strings and arrays, for each call.
enum { PARAMETER_BYTES = 16 << 20, VARIABLE_BYTES = 64 << 10 };

struct feature_reader *feature_reader_new(struct modules *modules, int depth)
{
    struct feature_reader *reader = NEW(struct feature_reader);
    reader->profile = modules->profile;
    reader->depth = depth;
    reader->dynamic_types = (struct dynamic_types){modules, .catalog = &reader->catalog};
    return reader;
}

void feature_reader_free(struct feature_reader *reader)
{
    catalog_free(&reader->catalog);
    dynamic_types_free(&reader->dynamic_types);
    free(reader);
}

struct declaration_search {
    const char *name;
    Dwarf_Die found;
};

static bool check_declaration(void *context, Dwarf_Die *entry, const char *scope)
{
    struct declaration_search *search = context;
    if (dwarf_tag(entry) != DW_TAG_subprogram || !dwarf_hasattr(entry, DW_AT_declaration) ||
        dwarf_haschildren(entry) <= 0 || !strstr(search->name, entry_name(entry)))
        return true;
    const char *linked = entry_linkage_name(entry);
    char *name = linked ? demangle(linked) : NULL;
    if (strcmp(name ? name : linked ? linked : *scope ? "" : entry_name(entry), search->name) == 0)
        search->found = *entry;
    free(name);
    return !search->found.addr;
}

// A clone's symbol has a suffix, as in f.isra.0.
static bool is_clone(struct place entry)
{
    struct function function;
    char *symbol = function_at(entry.module, entry.address, &function)
                       ? function_name(entry.module, &function)
                       : NULL;
    bool has_suffix = symbol && strchr(symbol, '.');
    free(symbol);
    return has_suffix;
}

struct inputs *inputs_new(struct feature_reader *reader, struct place entry, const char *name,
                          struct module *program)
{
    struct inputs *inputs = NEW(struct inputs);
    struct declaration_search search = {.name = name};
    Dwarf_Die subprogram;
    inputs->module = entry.module->original;
    inputs->stack_bytes = -1;
    inputs->loose_registers = UINT_MAX;
    if (subprogram_at(entry, &subprogram)) {
        inputs->described = inputs->module;
        inputs->file = dwarf_decl_file(&subprogram);
        inputs->inlined = catalog_was_inlined(&reader->catalog, &subprogram);
        inputs_add_parameters(inputs, &reader->catalog, &subprogram, entry.address,
                              is_clone(entry));
        inputs_add_variables(inputs, &subprogram);
    } else if (program && program != inputs->module) {
        module_visit(program, check_declaration, &search);
        inputs->described = search.found.addr ? program : NULL;
        if (search.found.addr)
            inputs_add_parameters(inputs, &reader->catalog, &search.found, 0, false);
        inputs->stack_bytes = -1; // it may be assembly that returns twice
    }
    return inputs;
}

static void free_list(input_list *list)
{
    VEC_EACH (input, list)
        free(input->name);
    VEC_FREE(list);
}

void inputs_free(struct inputs *inputs)
{
    if (!inputs)
        return;
    free_list(&inputs->parameters);
    free_list(&inputs->variables);
    free(inputs);
}

static void read_list(struct exploration *exploration, const input_list *list,
                      struct module *described, size_t budget)
{
    struct view *view = &exploration->view;
    object_list objects = {0};
    VEC_EACH (input, list) {
        struct object object = {.name = input->name, .type = input->type, .module = described};
        struct held *held = POOL_NEW(&exploration->pool, struct held);
        object.own_name = input->name;
        if (view_locate(view, &input->placement, held, &object.location) &&
            (!input->through_slot || view_word(view, object.location, &object.location.address)))
            VEC_PUSH(&objects, object);
    }
    view->budget = budget;
    objects_explore(exploration, &objects);
    VEC_FREE(&objects);
}

// Their types are unknown. What fits in 32 bits is taken for an int, and addresses are left out.
static void note_registers(struct exploration *exploration, unsigned loose)
{
    struct frame_registers registers =
        frame_registers_of_thread(thread_registers(exploration->view.thread));
    for (unsigned index = 0; argument_registers[index].name; index++) {
        int64_t value = (int64_t)registers.values[argument_registers[index].dwarf_register];
        if (loose >> index & 1 && value >= INT32_MIN && value <= UINT32_MAX)
            note_count(exploration, &(struct object){.name = "$"}, argument_registers[index].name,
                       (int32_t)value);
    }
}

void features_read(struct feature_reader *reader, const struct inputs *inputs,
                   struct thread *thread, uint64_t bias, feature_list *features)
{
    if (inputs->described && !inputs->described->file) // which has been overwritten
        return;
    struct exploration exploration = {reader, features, .view = {thread, bias, .page_map = -1}};
    if (reader->spare_faults)
        exploration.view.page_map = proc_open(O_RDONLY, "/proc/%d/pagemap", thread->tid);
    exploration.limit = inputs->variables.count ? FEATURE_LIMIT * 3 / 4 : FEATURE_LIMIT;
    read_list(&exploration, &inputs->parameters, inputs->described, PARAMETER_BYTES);
    note_registers(&exploration, inputs->loose_registers);
    exploration.limit = FEATURE_LIMIT;
    read_list(&exploration, &inputs->variables, inputs->described, VARIABLE_BYTES);
    if (exploration.view.page_map >= 0)
        close(exploration.view.page_map);
    map_free(&exploration.names);
    pool_free(&exploration.pool);
}
