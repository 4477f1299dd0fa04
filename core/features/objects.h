// Follows typed values through fields, bases and pointers, breadth first, and notes their features.
#pragma once

#include "features/features.h"

struct object {
    const char *name;     // "cfg.depth"
    const char *own_name; // of the field or parameter: "depth"
    Dwarf_Die type;
    struct module *module; // whose DWARF has the type
    struct location location;
    unsigned shift, width; // of a bit field
    int depth;
    const struct object *owner; // that it was reached through
    bool is_sequence;           // a pointer whose elements have been dealt with
    bool is_counted;            // a pointer to `count` numbers
    uint64_t count;
};

typedef VEC(struct object) object_list;

// For the length of one stop.
struct exploration {
    struct feature_reader *reader;
    feature_list *features;
    size_t limit; // on them
    struct view view;
    struct pool pool;
    struct map names; // that are taken
    VEC(struct object *) queue;
    int steps; // into bases, of which damaged DWARF can have no end
};

// The objects are the parameters of one function, say.
void objects_explore(struct exploration *exploration, object_list *objects);

// For sequences.c.

// `suffix` follows the name.
void note_number(struct exploration *exploration, const struct object *object, const char *suffix,
                 struct number number);
void note_count(struct exploration *exploration, const struct object *object, const char *suffix,
                uint64_t count);

// sequences.c

void note_sum(struct exploration *exploration, const struct object *named, struct location start,
              Dwarf_Die *element, uint64_t count);
void note_array(struct exploration *exploration, const struct object *array);
// Finds the arrays that neighbours describe together: by a begin and an end, or a pointer and a
// count. `whole` is the object whose fields they are, or NULL.
void note_sequences(struct exploration *exploration, object_list *neighbours,
                    const struct object *whole);
bool type_is_character(Dwarf_Die *type);
