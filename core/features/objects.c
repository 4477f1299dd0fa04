#include "features/objects.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "sample/expression.h"
#include "symbols/module.h"

enum { MOST_OBJECTS = 4 * FEATURE_LIMIT, DEEPEST_BASE = 32, STRING_LENGTH_OFFSET = 8 };

// The standard library's fields are left out, but for these. They lend their class a suffix.
static const struct library_field {
    const char *name, *suffix;
} library_fields[] = {
    {"_M_string_length", ".length"}, // string
    {"_M_len", ".length"},           // string_view
    {"_M_node_count", ".size"},      // map, set
    {"_M_element_count", ".size"},   // unordered_map, unordered_set
    {"_M_size", ".size"},            // list
    {"_M_extent_value", ".size"},    // span
    {"_M_head_impl", ""},            // unique_ptr
    {"_M_ptr", ""},                  // shared_ptr
    {"_M_elems", ""},                // array
    {"_M_i", ""},                    // atomic
};

static const char *joined(struct exploration *exploration, const char *first, const char *second,
                          const char *third)
{
    char *text =
        pool_allocate(&exploration->pool, strlen(first) + strlen(second) + strlen(third) + 1);
    stpcpy(stpcpy(stpcpy(text, first), second), third);
    return text;
}

// Where two things have one name, the later gets a prime.
static const char *claim(struct exploration *exploration, const char *name, bool is_feature)
{
    while (map_slot(&exploration->names, hash_bytes(name, strlen(name)), is_feature)->number++)
        name = joined(exploration, name, "'", "");
    return name;
}

static void note_feature(struct exploration *exploration, const char *name, const char *label,
                         struct number number)
{
    struct profile *profile = exploration->reader->profile;
    if (exploration->features->count >= exploration->limit)
        return;
    struct feature feature = {profile_add_text(profile, claim(exploration, name, true)),
                              profile_add_text(profile, label), number};
    VEC_PUSH(exploration->features, feature);
}

void note_number(struct exploration *exploration, const struct object *object, const char *suffix,
                 struct number number)
{
    note_feature(exploration, joined(exploration, object->name, suffix, ""), NULL, number);
}

void note_count(struct exploration *exploration, const struct object *object, const char *suffix,
                uint64_t count)
{
    note_number(exploration, object, suffix, (struct number){.integer = (int64_t)count});
}

static const char *enumerator_name(Dwarf_Die *type, int64_t value)
{
    uint64_t size = type_size(type);
    uint64_t mask = size < sizeof mask ? (UINT64_C(1) << size * CHAR_BIT) - 1 : UINT64_MAX;
    EACH_CHILD (enumerator, type)
        if (!((entry_number(&enumerator, DW_AT_const_value, ~value) ^ value) & mask))
            return entry_name(&enumerator);
    return NULL;
}

static void note_scalar(struct exploration *exploration, struct object *object)
{
    struct number number;
    if (!view_number(&exploration->view, object->location, &object->type, object->shift,
                     object->width, &number))
        return;
    const char *label = NULL;
    char *unnamed = NULL;
    if (dwarf_tag(&object->type) == DW_TAG_enumeration_type) {
        label = enumerator_name(&object->type, number.integer);
        label = label ? label : (unnamed = format_text("%" PRId64, number.integer));
    } else if (type_encoding(&object->type) == DW_ATE_boolean) {
        label = number.integer ? "true" : "false";
    }
    note_feature(exploration, object->name, label, number);
    free(unnamed);
}

static size_t fetch(void *view, remote_address from, void *to, size_t size)
{
    return thread_read(((struct view *)view)->thread, from, to, size);
}

// Its DWARF expression starts from the address of the object, and consults the virtual table.
static bool locate_virtual_base(struct view *view, Dwarf_Die *base, struct location *location)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations, all[16] = {{.atom = DW_OP_constu, .number = location->address}};
    size_t count;
    if (location->held ||
        dwarf_getlocation(dwarf_attr(base, DW_AT_data_member_location, &attribute), &operations,
                          &count) != 0 ||
        count >= COUNT_OF(all))
        return false;
    memcpy(all + 1, operations, count * sizeof *all);
    return expression_evaluate((struct expression){all, count + 1}, &(struct frame_registers){0}, 0,
                               &(struct stack_memory){.fetch = fetch, .source = view},
                               &location->address);
}

static bool locate_part(struct view *view, Dwarf_Die *entry, struct object *part)
{
    uint64_t bits;
    if (!entry_type(entry, &part->type))
        return false;
    if (!part_offset(entry, &bits))
        return locate_virtual_base(view, entry, &part->location);
    part->location = location_plus(part->location, bits / CHAR_BIT);
    part->shift = bits % CHAR_BIT;
    part->width = entry_number(entry, DW_AT_bit_size, 0);
    return true;
}

static const struct library_field *library_field_named(const char *name)
{
    for (size_t index = 0; index < COUNT_OF(library_fields); index++)
        if (strcmp(library_fields[index].name, name) == 0)
            return &library_fields[index];
    return NULL;
}

// Adds a class's fields. Those of its bases, its nameless parts and a library's inner workings
// count as its own. What must not become a feature is left without a `name`.
static void gather_fields(struct exploration *exploration, const struct object *whole,
                          struct object record, int nesting, object_list *fields)
{
    struct catalog *catalog = &exploration->reader->catalog;
    uint64_t length;
    if (!catalog_complete(catalog, record.module, &record.type)) {
        if (catalog_is_string(catalog, record.module, &record.type) &&
            view_word(&exploration->view, location_plus(record.location, STRING_LENGTH_OFFSET),
                      &length))
            note_count(exploration, whole, ".length", length);
        return;
    }
    object_list inner = {0};
    EACH_CHILD (entry, &record.type) {
        struct object part = {
            .module = record.module, .location = record.location, .depth = record.depth};
        if (!entry_is_part(&entry) || entry_flag(&entry, DW_AT_artificial) ||
            fields->count >= MOST_OBJECTS || !locate_part(&exploration->view, &entry, &part))
            continue;
        part.own_name = entry_name(&entry);
        part.owner = whole;
        const struct library_field *known = library_field_named(part.own_name);
        bool is_hidden = !record.name || name_is_reserved(part.own_name);
        if (type_is_class(&part.type) && (is_hidden || !*part.own_name)) {
            part.name = is_hidden ? NULL : record.name;
            VEC_PUSH(&inner, part);
            continue;
        }
        part.depth += !is_hidden;
        part.name = known ? joined(exploration, whole->name, known->suffix, "")
                    : is_hidden || part.depth > exploration->reader->depth
                        ? NULL
                        : joined(exploration, whole->name, ".", part.own_name);
        VEC_PUSH(fields, part);
    }
    VEC_EACH (part, &inner)
        if (nesting < DEEPEST_BASE && exploration->steps++ < MOST_OBJECTS * DEEPEST_BASE)
            gather_fields(exploration, whole, *part, nesting + 1, fields);
    VEC_FREE(&inner);
}

static void enqueue(struct exploration *exploration, struct object object)
{
    if (exploration->queue.count < MOST_OBJECTS)
        VEC_PUSH(&exploration->queue,
                 memcpy(POOL_NEW(&exploration->pool, struct object), &object, sizeof object));
}

static void explore_class(struct exploration *exploration, const struct object *object)
{
    object_list fields = {0};
    gather_fields(exploration, object, *object, 0, &fields);
    note_sequences(exploration, &fields, object);
    VEC_EACH (field, &fields)
        if (field->name)
            enqueue(exploration, *field);
    VEC_FREE(&fields);
}

static void take_dynamic_type(struct exploration *exploration, struct object *object)
{
    struct feature_reader *reader = exploration->reader;
    if (catalog_complete(&reader->catalog, object->module, &object->type) &&
        !dwarf_hasattr(&object->type, DW_AT_containing_type))
        return;
    const struct dynamic_type *type = dynamic_type_of(&reader->dynamic_types, &exploration->view,
                                                      object->location, object->module);
    if (!type)
        return;
    note_feature(exploration, joined(exploration, "typeid(", object->name, ")"), type->name,
                 (struct number){0});
    if (type->module && type->module->file) {
        object->module = type->module;
        object->type = type->record;
        object->location = location_plus(object->location, type->to_whole);
    }
}

static bool closes_cycle(const struct object *object)
{
    for (const struct object *owner = object->owner; owner; owner = owner->owner)
        if (!owner->location.held && owner->location.address == object->location.address &&
            strcmp(entry_name((Dwarf_Die *)&owner->type), entry_name((Dwarf_Die *)&object->type)) ==
                0)
            return true;
    return false;
}

// The object becomes what it points to, under the same name.
static bool follow_pointer(struct exploration *exploration, struct object *object)
{
    uint64_t address, length;
    Dwarf_Die pointer = object->type;
    if (!view_word(&exploration->view, object->location, &address) || !address ||
        !entry_type(&pointer, &object->type))
        return false;
    object->location = (struct location){.address = address};
    if (object->is_counted)
        note_sum(exploration, object, object->location, &object->type, object->count);
    if (dwarf_tag(&pointer) == DW_TAG_pointer_type && type_is_character(&object->type)) {
        if (view_string_length(&exploration->view, object->location, UINT64_MAX, &length))
            note_count(exploration, object, ".length", length);
        return false;
    }
    if (!type_is_class(&object->type))
        return true;
    if (closes_cycle(object))
        return false;
    take_dynamic_type(exploration, object);
    return true;
}

static void explore(struct exploration *exploration, struct object *object)
{
    enum { MOST_INDIRECTIONS = 3 };
    for (int count = 0; type_is_pointer(&object->type); count++)
        if (object->is_sequence || count == MOST_INDIRECTIONS ||
            !follow_pointer(exploration, object))
            return;
    if (type_is_class(&object->type))
        explore_class(exploration, object);
    else if (dwarf_tag(&object->type) == DW_TAG_array_type)
        note_array(exploration, object);
    else
        note_scalar(exploration, object);
}

void objects_explore(struct exploration *exploration, object_list *objects)
{
    VEC_EACH (object, objects)
        object->name = claim(exploration, object->name, false);
    note_sequences(exploration, objects, NULL);
    VEC_EACH (object, objects)
        enqueue(exploration, *object);
    for (size_t next = 0;
         next < exploration->queue.count && exploration->features->count < exploration->limit;
         next++)
        explore(exploration, exploration->queue.items[next]);
    VEC_FREE(&exploration->queue);
}
