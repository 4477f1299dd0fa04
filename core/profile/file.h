// Profiles on disk.
#pragma once

#include "profile/profile.h"

// The name of the profile within an output folder.
#define PROFILE_FILE_NAME "profile.luacpi"

// Ranks that are given one folder each make their own in it, such as rank-3-of-8.samples.
#define RANK_FOLDER "rank-"
#define RANK_FOLDER_SIZE "-of-"

typedef VEC(char *) path_list;
void path_list_free(path_list *paths);

// Adds the path, or the folders of the ranks in it if they are newer than its own profile. Ranks of
// an earlier job of another size are left out.
void profile_find(path_list *found, const char *path);

// Writes the whole profile to the descriptor. On failure returns false, with errno set.
bool profile_write(const struct profile *profile, int descriptor);

// Loads the profiles at these paths, each a file or a folder for profile_find, and merges them. On
// failure returns NULL and an allocated message that names the file and what is wrong with it.
struct profile *profile_load(const char *const *paths, size_t count, char **error);
