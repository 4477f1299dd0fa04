// Finding the name that a user probably meant.
#pragma once

#include <stddef.h>

// Offer it each valid name. Start with only `typed` set.
struct suggestion {
    const char *typed;
    const char *nearest;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

// The index of `typed` in a NULL-terminated list. Otherwise ends luacpi with a message that calls
// it an unknown `what`, and gives the nearest name and all the others.
size_t choose_name(const char *what, const char *typed, const char *const *names);
