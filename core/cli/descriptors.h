// Which descriptors luacpi inherited. The program gets those, and none of luacpi's own.
#pragma once

#include <sys/stat.h>

#include "base/memory.h"

struct descriptor {
    int number;
    int flags; // of F_GETFL
    struct stat status;
};

typedef VEC(struct descriptor) descriptor_list;

// Call it before anything is opened. It also fills the places of closed standard streams, so that
// no file of ours is mistaken for one. The program still finds them closed.
void descriptors_note_inherited(void);
const descriptor_list *descriptors_inherited(void);

// Marks the rest close-on-exec: scripts and libraries open files without that flag.
void descriptors_hide_own(void);

static inline bool same_file(const struct stat *first, const struct stat *second)
{
    return first->st_dev == second->st_dev && first->st_ino == second->st_ino;
}
