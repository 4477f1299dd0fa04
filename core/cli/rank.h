// This process's place in a job that mpirun, srun or their like started, and the folder that
// follows from it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rank {
    int64_t number; // PROFILE_NIL outside a launcher
    int64_t of;     // PROFILE_NIL if the launcher does not say
};

struct rank rank_find(void);

// Whether there are, or may be, other ranks.
bool rank_has_company(struct rank rank);

const char *host_name(void);

// An allocated copy of the argument of -o, with %h, %p, %r and %% replaced.
char *folder_expand(const char *pattern, struct rank rank);

// The same for a recording. If other ranks would get that folder too, it gives one inside it, which
// is named after the rank and the `kind` of its launch.
char *rank_folder(const char *pattern, struct rank rank, const char *kind);
