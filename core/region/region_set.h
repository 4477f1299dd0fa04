// The regions of a recording, and where in each module they begin and end. All runs share this.
#pragma once

#include "symbols/modules.h"

// Only so many passes of one run are kept one by one.
enum { CAPTURE_LIMIT = 4000000, REGION_LIMIT = 1000 };

enum boundary_kind { BOUNDARY_BEGIN, BOUNDARY_END, BOUNDARY_FUNCTION };

struct boundary {
    uint64_t address; // ELF virtual address
    enum boundary_kind kind;
    bool indirect; // a function's resolver, which picks its code at run time
    row_id region;
};

typedef VEC(struct boundary) boundary_list;

struct region_name {
    char *text;
    bool found;
    bool marked; // markers have this name, so a function that has it too is no region

    // From the counted run.
    bool reentered; // its function was entered again during a pass
    bool has_many_threads;
    row_id first_thread;
};

struct region_set {
    struct profile *profile;
    bool narrows;                  // the regions were named; otherwise they are all the markers
    bool all_threads;              // an open region covers every thread
    VEC(struct region_name) names; // one for each row of `regions`
    struct map boundaries;         // a list, by module
    bool unprobed; // a native run could not write to the program's code, and a note says so

    // From the counted run. The maps are sets of places.
    bool is_left_abruptly;       // some region, by an exception or a longjmp
    row_id whole_program;        // the region that stands in where no marker was passed, or 0
    struct map entries, returns; // of the regions' functions
    struct map tail_calls;       // that they made: the targets
};

struct region_set *region_set_new(struct profile *profile, const char *const *names, size_t count,
                                  bool all_threads);
void region_set_free(struct region_set *set);

// Adds the region that is the whole program.
void region_set_take_whole_program(struct region_set *set);

struct capture_row capture_unmeasured(row_id region, row_id thread);

const boundary_list *region_set_boundaries(struct region_set *set, struct module *module);

// A module that is loaded later can take a function's name for its markers.
static inline bool region_set_applies(const struct region_set *set, const struct boundary *boundary)
{
    return boundary->kind != BOUNDARY_FUNCTION || !set->names.items[boundary->region - 1].marked;
}

// Calls `visit` with each name that would be a region in the modules that have been seen.
void region_set_each_candidate(const struct region_set *set,
                               void (*visit)(void *context, const char *name), void *context);
