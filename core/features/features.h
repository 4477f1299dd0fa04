// The features of a call: named values, read through DWARF when the function is entered.
#pragma once

#include "features/dynamic_types.h"
#include "features/inputs.h"

enum { FEATURE_LIMIT = 256 };

struct feature {
    text_id name;
    text_id label; // for a bool, an enum or a type, in place of the number
    struct number number;
};

typedef VEC(struct feature) feature_list;

struct feature_reader {
    struct profile *profile;
    int depth;         // how many fields deep a name goes
    bool spare_faults; // leave the pages that are not resident alone

    // The rest belongs to this folder.
    struct catalog catalog;
    struct dynamic_types dynamic_types;
};

struct feature_reader *feature_reader_new(struct modules *modules, int depth);
void feature_reader_free(struct feature_reader *reader);

// `name` is the function's, demangled. If its own module has no DWARF for it, a declaration in
// `program`, which may be NULL, can still give the parameters.
struct inputs *inputs_new(struct feature_reader *reader, struct place entry, const char *name,
                          struct module *program);
void inputs_free(struct inputs *inputs);

// For a thread that is stopped at the entry. Parameters come first, and shallow fields before deep.
void features_read(struct feature_reader *reader, const struct inputs *inputs,
                   struct thread *thread, uint64_t bias, feature_list *features);
