#include "base/suggest.h"

#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"

enum { LONGEST_COMPARED = 32 };

// Insertions, deletions, replacements and swaps of neighbours each cost one.
static size_t edit_distance(const char *from, const char *to)
{
    size_t rows = strnlen(from, LONGEST_COMPARED), columns = strnlen(to, LONGEST_COMPARED);
    size_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = i + j;
                continue;
            }
            size_t by_gap = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(by_gap, cost[i - 1][j - 1] + (from[i - 1] != to[j - 1]));
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
    bool abbreviates = strlen(suggestion->typed) > 1 && starts_with(name, suggestion->typed);
    size_t distance = abbreviates ? 1 : edit_distance(suggestion->typed, name);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
}

size_t function_name_distance(const char *typed, const char *name)
{
    const char *scope_end = strrchr(name, ':');
    struct suggestion suggestion = {.typed = typed};
    suggestion_offer(&suggestion, name);
    if (scope_end)
        suggestion_offer(&suggestion, scope_end + 1);
    return suggestion.distance <= strlen(typed) / 3 + 1 ? suggestion.distance : SIZE_MAX;
}

size_t choose_name(const char *what, const char *typed, const char *const *names)
{
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; names[i]; i++) {
        if (strcmp(typed, names[i]) == 0)
            return i;
        suggestion_offer(&suggestion, names[i]);
    }
    char *choices = format_text("%s", names[0]);
    for (size_t i = 1; names[i]; i++) {
        char *longer = format_text("%s, %s", choices, names[i]);
        free(choices);
        choices = longer;
    }
    fail("unknown %s '%s'. Did you mean '%s'? The choices are: %s.", what, typed,
         suggestion.nearest, choices);
}
