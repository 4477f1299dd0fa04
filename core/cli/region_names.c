#include "cli/region_names.h"

#include <string.h>

#include "base/suggest.h"

enum { SUGGESTIONS = 3 };

struct near_names {
    const char *typed;
    char *names[SUGGESTIONS]; // nearest first
    size_t distances[SUGGESTIONS];
};

static void offer(void *context, const char *name)
{
    struct near_names *near = context;
    size_t distance = function_name_distance(near->typed, name);
    if (distance == SIZE_MAX)
        return;
    size_t rank = 0;
    for (; rank < SUGGESTIONS && near->names[rank] && near->distances[rank] <= distance; rank++)
        if (strcmp(near->names[rank], name) == 0)
            return;
    if (rank == SUGGESTIONS)
        return;
    free(near->names[SUGGESTIONS - 1]);
    for (size_t index = SUGGESTIONS - 1; index > rank; index--) {
        near->names[index] = near->names[index - 1];
        near->distances[index] = near->distances[index - 1];
    }
    near->names[rank] = format_text("%s", name);
    near->distances[rank] = distance;
}

_Noreturn static void reject(const struct region_set *regions, const char *typed)
{
    struct near_names near = {.typed = typed};
    region_set_each_candidate(regions, offer, &near);
    char *advice = format_text("%s", "");
    for (size_t index = 0; index < SUGGESTIONS && near.names[index]; index++) {
        bool last = index + 1 == SUGGESTIONS || !near.names[index + 1];
        char *longer = format_text("%s%s'%s'%s", advice,
                                   !index ? " Did you mean "
                                   : last ? " or "
                                          : ", ",
                                   near.names[index], last ? "?" : "");
        free(advice);
        advice = longer;
    }
    fail("unknown region '%s': nothing that the program loaded has such a function or marker.%s A "
         "function that is always inlined, or has no symbol, needs the markers of luacpi.h.",
         typed, advice);
}

void check_region_names(const struct region_set *regions)
{
    VEC_EACH (name, &regions->names)
        if (!name->found)
            reject(regions, name->text);
}
