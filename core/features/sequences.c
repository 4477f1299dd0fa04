// The sizes and sums of arrays, and of what pointers into arrays delimit.
#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "features/objects.h"

enum { LONGEST_NAME = 64 };

static const char *const bounds[][2] = {
    {"begin", "end"}, {"start", "end"}, {"start", "finish"}, {"first", "last"}};
static const char *const count_words[] = {"n", "num", "len", "length", "size", "count"};

bool type_is_character(Dwarf_Die *type)
{
    unsigned encoding = type_encoding(type);
    return dwarf_tag(type) == DW_TAG_base_type &&
           (encoding == DW_ATE_signed_char || encoding == DW_ATE_unsigned_char);
}

void note_sum(struct exploration *exploration, const struct object *named, struct location start,
              Dwarf_Die *element, uint64_t count)
{
    struct number sum;
    if (view_sum(&exploration->view, start, element, count, &sum))
        note_number(exploration, named, ".sum", sum);
}

void note_array(struct exploration *exploration, const struct object *array)
{
    Dwarf_Die type = array->type, element;
    uint64_t size = entry_type(&type, &element) ? type_size(&element) : 0;
    uint64_t count = size ? type_size(&type) / size : 0, length = count;
    if (!count)
        return;
    bool is_text = strcmp(entry_name(&element), "char") == 0;
    if (!is_text || view_string_length(&exploration->view, array->location, count, &length))
        note_count(exploration, array, ".length", length);
    if (!is_text)
        note_sum(exploration, array, array->location, &element, count);
}

// A name in lower case, without the marks that styles put around members: "_M_start" is "start".
static void plain_name(const char *name, char plain[LONGEST_NAME])
{
    name += strspn(name, "_");
    if (tolower((unsigned char)name[0]) == 'm' && name[1] == '_')
        name += 2;
    size_t length = 0;
    for (; name[length] && length < LONGEST_NAME - 1; length++)
        plain[length] = (char)tolower((unsigned char)name[length]);
    while (length && plain[length - 1] == '_')
        length--;
    plain[length] = '\0';
}

// The length of what comes before the ending, or -1.
static int stem_length(const char *name, const char *ending)
{
    int length = (int)strlen(name) - (int)strlen(ending);
    return length >= 0 && strcmp(name + length, ending) == 0 ? length : -1;
}

static bool are_bounds(const char *first, const char *second)
{
    for (size_t index = 0; index < COUNT_OF(bounds); index++) {
        int stem = stem_length(first, bounds[index][0]);
        if (stem >= 0 && stem == stem_length(second, bounds[index][1]) &&
            strncmp(first, second, stem) == 0)
            return true;
    }
    return false;
}

// Such as "len", or for a pointer named buf also "buf_len" and "nbuf".
static bool is_count_of(const char *name, const char *pointer)
{
    size_t length = strlen(pointer);
    const char *rest = strncmp(name, pointer, length) == 0 ? name + length : name;
    for (const char *const *word = count_words; word < count_words + COUNT_OF(count_words);
         word++) {
        if (strcmp(name, *word) == 0 || strcmp(rest + (*rest == '_'), *word) == 0)
            return true;
        const char *after = starts_with(name, *word) ? name + strlen(*word) : "";
        if (*after && strcmp(after + (*after == '_'), pointer) == 0)
            return true;
    }
    return false;
}

// For a pointer, or an iterator that is nothing but one: what it points at.
static bool element_of(const struct object *object, Dwarf_Die *element)
{
    Dwarf_Die type = object->type, only = {0};
    if (type_is_class(&type) && type_size(&type) == sizeof(uint64_t)) {
        EACH_CHILD (part, &type)
            if (dwarf_tag(&part) == DW_TAG_member && strcmp(entry_name(&part), "_M_current") == 0)
                only = part;
        if (!only.addr || !entry_type(&only, &type))
            return false;
    }
    return dwarf_tag(&type) == DW_TAG_pointer_type && entry_type(&type, element);
}

static uint64_t element_size(struct exploration *exploration, struct module *module,
                             Dwarf_Die *element)
{
    enum { STRING_SIZE = 32 };
    struct catalog *catalog = &exploration->reader->catalog;
    if (!type_is_class(element) || catalog_complete(catalog, module, element))
        return type_size(element);
    return catalog_is_string(catalog, module, element) ? STRING_SIZE : 0;
}

// The ends of a linked list go by the same names, but point at a class that points at its own kind.
static bool is_node(Dwarf_Die *record)
{
    Dwarf_Die type, target;
    EACH_CHILD (part, record)
        if (entry_is_part(&part) && entry_type(&part, &type) && type_is_pointer(&type) &&
            entry_type(&type, &target) && target.addr == record->addr)
            return true;
    return false;
}

static bool note_range(struct exploration *exploration, const struct object *named,
                       struct object *first, struct object *last)
{
    Dwarf_Die element, other;
    uint64_t start, end;
    if (!element_of(first, &element) || !element_of(last, &other) || element.addr != other.addr)
        return false;
    uint64_t size = element_size(exploration, first->module, &element);
    if (first->name && is_node(&element))
        return false;
    first->is_sequence = last->is_sequence = true;
    if (size && view_word(&exploration->view, first->location, &start) &&
        view_word(&exploration->view, last->location, &end) && (int64_t)(end - start) >= 0 &&
        (end - start) % size == 0) {
        note_count(exploration, named, ".size", (end - start) / size);
        note_sum(exploration, named, (struct location){.address = start}, &element,
                 (end - start) / size);
    }
    return true;
}

static void link_count(struct exploration *exploration, struct object *pointer,
                       struct object *counter)
{
    Dwarf_Die element;
    struct number count;

    if (!pointer->name || !element_of(pointer, &element) || !type_encoding(&element) ||
        !view_number(&exploration->view, counter->location, &counter->type, counter->shift,
                     counter->width, &count) ||
        count.is_real)
        return;
    pointer->is_counted = true;
    pointer->count = count.integer;
}

void note_sequences(struct exploration *exploration, object_list *neighbours,
                    const struct object *whole)
{
    for (size_t index = 1; index < neighbours->count; index++) {
        struct object *first = &neighbours->items[index - 1], *second = first + 1;
        char first_name[LONGEST_NAME] = "", second_name[LONGEST_NAME] = "";
        plain_name(first->own_name, first_name);
        plain_name(second->own_name, second_name);
        if (are_bounds(first_name, second_name) &&
            note_range(exploration, whole ? whole : first, first, second))
            continue;
        if (is_count_of(second_name, first_name))
            link_count(exploration, first, second);
        if (is_count_of(first_name, second_name) && (index < 2 || !first[-1].is_counted))
            link_count(exploration, second, first);
    }
}
