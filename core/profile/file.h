// Profiles on disk.
#pragma once

#include "profile/profile.h"

// The name of the profile within an output folder.
#define PROFILE_FILE_NAME "profile.luacpi"

// Writes the whole profile to the descriptor. On failure returns false, with errno set.
bool profile_write(const struct profile *profile, int descriptor);

// Loads the profiles at these paths, each a folder or the file in it, and merges them. On failure
// returns NULL and an allocated message that names the file and what is wrong with it.
struct profile *profile_load(const char *const *paths, size_t count, char **error);
