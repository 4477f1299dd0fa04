// The output folder, and saving a profile there without risk to an earlier one.
#pragma once

#include "profile/profile.h"

// Ends luacpi unless files can be made in the folder. It leaves nothing for the program to see,
// not even the folder.
void folder_check(const char *folder);

// An allocated copy of the path, cut back to the part that exists or is in the way.
char *folder_existing_part(const char *path);

// Makes the folder and its parents. On failure returns false, with errno set.
bool folder_create(const char *folder);

// Returns NULL, or an allocated message that says why the profile could not be saved.
char *folder_save(const char *folder, const struct profile *profile);
