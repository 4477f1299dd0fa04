// Finding the name that a user probably meant.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Offer it each valid name. Start with only `typed` set.
struct suggestion {
    const char *typed;
    const char *nearest;
    size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

// How far a function's name, with or without its scopes, is from what was typed. SIZE_MAX if it is
// too far to suggest.
size_t function_name_distance(const char *typed, const char *name);

// The index of `typed` in a NULL-terminated list. Otherwise ends luacpi with a message that calls
// it an unknown `what`, and gives the nearest name and all the others.
size_t choose_name(const char *what, const char *typed, const char *const *names);
