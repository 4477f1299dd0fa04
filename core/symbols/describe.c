// Fills the tables that say what the recorded addresses are.
#include "symbols/debug_info.h"
#include "symbols/demangle.h"
#include "symbols/functions.h"
#include "symbols/generated.h"
#include "symbols/lines.h"

struct description {
    struct profile *profile;
    struct module *module;
    struct map rows; // of `symbols`, by address
};

// Takes `name`.
static row_id add_symbol(const struct description *description, struct symbol_row row, char *name)
{
    struct profile *profile = description->profile;
    char *plain = name ? demangle(name) : NULL;
    row.module = description->module->row;
    row.name = profile_add_text(profile, plain ? plain : name);
    row.mangled = profile_add_text(profile, plain ? name : NULL);
    free(plain);
    free(name);
    VEC_PUSH(&profile->symbols, row);
    return profile->symbols.count;
}

static row_id add_part(struct description *description, const struct function *part, row_id whole)
{
    union map_value *known = map_slot(&description->rows, part->start, 0);
    struct symbol_row row = {.address = (int64_t)part->start,
                             .size = (int64_t)(part->end - part->start),
                             .whole = whole,
                             .stub = part->stub};
    if (!known->number)
        known->number = add_symbol(description, row, function_name(description->module, part));
    return known->number;
}

static void add_function(struct description *description, const struct function *function)
{
    struct function whole;
    bool split = function->entry != function->start &&
                 function_at(description->module, function->entry, &whole);
    add_part(description, function, split ? add_part(description, &whole, 0) : 0);
}

static void add_functions(struct description *description, const range_list *code)
{
    struct function function = {0};
    VEC_EACH (range, code) {
        for (uint64_t address = higher_of(range->start, function.end); address < range->end;) {
            bool found = function_at(description->module, address, &function);
            if (found)
                add_function(description, &function);
            address = found ? function.end : address + 1;
        }
    }
}

static void add_labels(struct description *description, const range_list *code)
{
    VEC_EACH (range, code) {
        if (map_get(&description->rows, range->start, 0).number)
            continue;
        char *name = label_at(description->module, range->start);
        if (name)
            map_slot(&description->rows, range->start, 0)->number = add_symbol(
                description, (struct symbol_row){.address = (int64_t)range->start}, name);
    }
}

static void add_generated(struct description *description, const range_list *code)
{
    const struct perf_map *names = &description->module->original->generated->names;
    VEC_EACH (range, code) {
        const struct named_code *named = perf_map_at(names, range->start);
        if (named && !map_slot(&description->rows, named->start, 0)->number++)
            add_symbol(description,
                       (struct symbol_row){.address = (int64_t)named->start,
                                           .size = (int64_t)(named->end - named->start)},
                       format_text("%s", named->name));
    }
    map_free(&description->rows);
}

static void describe(struct module *module, range_list *code)
{
    struct description description = {.profile = module->modules->profile, .module = module};
    if (module->original->generated)
        return add_generated(&description, code);
    module_check_files(module->original);
    if (!module->original->file)
        return;
    SORT_BY_ADDRESS(code);
    add_functions(&description, code);
    add_labels(&description, code);
    map_free(&description.rows);
    lines_describe(module, code);
    if (!module->modules->versions.used) // or a later version wants it too
        module_free_dwarf(module);
}

void modules_describe(struct modules *modules)
{
    struct profile *profile = modules->profile;
    range_list *code = allocate((profile->modules.count + 1) * sizeof *code); // by module row
    VEC_EACH (span, &profile->spans) {
        uint64_t start = span->address, size = profile_text(profile, span->bytes).size;
        VEC_PUSH(&code[span->module], (struct range){start, start + size});
    }
    VEC_EACH (frame, &profile->frames)
        VEC_PUSH(&code[frame->module],
                 (struct range){frame->address, (uint64_t)frame->address + 1});
    VEC_EACH (frame, &profile->heap_frames)
        VEC_PUSH(&code[frame->module],
                 (struct range){frame->address, (uint64_t)frame->address + 1});
    VEC_EACH (module, &modules->all)
        if ((*module)->row)
            describe(*module, &code[(*module)->row]);
    for (size_t row = 0; row <= profile->modules.count; row++)
        VEC_FREE(&code[row]);
    free(code);
}
