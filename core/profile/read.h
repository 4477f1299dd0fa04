// Reading one profile. Functions that return a message allocate it; NULL means that all is well.
#pragma once

#include "profile/profile.h"

// Fills an empty profile from the file at `path`, or from the one in that folder.
char *profile_read(struct profile *profile, const char *path);

// Fills an empty profile from the bytes of a file. The message continues "FILE ...".
char *profile_decode(struct profile *profile, const void *bytes, size_t size);

// Says which rule of tables.h a profile breaks.
char *profile_check(const struct profile *profile);
