#include "region/region_set.h"

#include <string.h>

#include "probe/names.h"
#include "region/markers.h"
#include "symbols/demangle.h"

static row_id find_region(const struct region_set *set, const char *name)
{
    VEC_EACH (known, &set->names)
        if (strcmp(known->text, name) == 0)
            return known - set->names.items + 1;
    return 0;
}

static row_id add_region(struct region_set *set, const char *name)
{
    row_id known = find_region(set, name);
    if (known)
        return known;
    if (set->names.count == REGION_LIMIT)
        fail("there are more than %d regions. Name those that you want with --region.",
             REGION_LIMIT);
    VEC_PUSH(&set->names, (struct region_name){.text = format_text("%s", name)});
    return PROFILE_ADD(set->profile, regions, .name = profile_add_text(set->profile, name),
                       .narrows = set->narrows, .all_threads = set->all_threads,
                       .passes = PROFILE_NIL, .executed = PROFILE_NIL, .branches = PROFILE_NIL,
                       .probe_ns = PROFILE_NIL);
}

struct region_set *region_set_new(struct profile *profile, const char *const *names, size_t count,
                                  bool all_threads)
{
    struct region_set *set = NEW(struct region_set);
    *set = (struct region_set){.profile = profile, .narrows = count, .all_threads = all_threads};
    for (size_t index = 0; index < count; index++)
        add_region(set, names[index]);
    return set;
}

void region_set_take_whole_program(struct region_set *set)
{
    set->whole_program = add_region(set, "(whole program)");
    VEC_LAST(&set->names).found = VEC_LAST(&set->names).marked = true;
}

struct capture_row capture_unmeasured(row_id region, row_id thread)
{
    return (struct capture_row){.region = region,
                                .thread = thread,
                                .executed = PROFILE_NIL,
                                .branches = PROFILE_NIL,
                                .ns = PROFILE_NIL,
                                .page_faults = PROFILE_NIL,
                                .allocations = PROFILE_NIL,
                                .allocated_bytes = PROFILE_NIL,
                                .frees = PROFILE_NIL};
}

void region_set_free(struct region_set *set)
{
    if (!set)
        return;
    MAP_EACH (entry, &set->boundaries) {
        boundary_list *boundaries = entry->value.pointer;
        VEC_FREE(boundaries);
        free(boundaries);
    }
    map_free(&set->boundaries);
    map_free(&set->entries);
    map_free(&set->returns);
    map_free(&set->tail_calls);
    VEC_EACH (name, &set->names)
        free(name->text);
    VEC_FREE(&set->names);
    free(set);
}

static void find_markers(struct region_set *set, struct module *module, boundary_list *boundaries)
{
    marker_list markers = {0};
    markers_read(&markers, module);
    VEC_EACH (marker, &markers) {
        row_id region =
            set->narrows ? find_region(set, marker->name) : add_region(set, marker->name);
        if (!region)
            continue;
        set->names.items[region - 1].found = set->names.items[region - 1].marked = true;
        VEC_PUSH(boundaries,
                 (struct boundary){.address = marker->address,
                                   .kind = marker->begins ? BOUNDARY_BEGIN : BOUNDARY_END,
                                   .region = region});
    }
    VEC_FREE(&markers);
}

static void find_functions(struct region_set *set, struct module *module, boundary_list *boundaries)
{
    VEC_EACH (name, &set->names) {
        if (name->marked)
            continue;
        function_list functions = {0};
        functions_named(&functions, module, name->text);
        name->found |= functions.count > 0;
        VEC_EACH (function, &functions)
            VEC_PUSH(boundaries, (struct boundary){.address = function->address,
                                                   .kind = BOUNDARY_FUNCTION,
                                                   .indirect = function->indirect,
                                                   .region = name - set->names.items + 1});
        function_list_free(&functions);
    }
}

const boundary_list *region_set_boundaries(struct region_set *set, struct module *module)
{
    union map_value *known = map_slot(&set->boundaries, (uintptr_t)module, 0);
    if (!known->pointer) {
        known->pointer = NEW(boundary_list);
        find_markers(set, module, known->pointer);
        find_functions(set, module, known->pointer);
    }
    return known->pointer;
}

struct visitor {
    void (*visit)(void *context, const char *name);
    void *context;
};

static void visit_function(void *context, const struct named_function *function)
{
    const struct visitor *visitor = context;
    char *demangled = demangle(function->name);
    char *plain = function_plain_name(demangled ? demangled : function->name);
    visitor->visit(visitor->context, plain);
    free(plain);
    free(demangled);
}

void region_set_each_candidate(const struct region_set *set,
                               void (*visit)(void *context, const char *name), void *context)
{
    MAP_EACH (entry, &set->boundaries) {
        struct module *module = (struct module *)entry->key;
        marker_list markers = {0};
        markers_read(&markers, module);
        VEC_EACH (marker, &markers)
            visit(context, marker->name);
        VEC_FREE(&markers);
        functions_each(module, visit_function, &(struct visitor){visit, context});
    }
}
