// The memory map of a process.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/memory.h"

// An address in the profiled program.
typedef uint64_t remote_address;

struct mapping {
    remote_address start, end;
    uint64_t offset; // in the file
    int protection;  // PROT_ bits
    bool shared;
    dev_t device;
    ino_t inode;
    char *path; // as the kernel spells it: "" if anonymous, "[vdso]", "/tmp/a (deleted)"
};

typedef VEC(struct mapping) mapping_list; // in address order

// Replaces the list's contents. It is left empty if the process has ended.
void mappings_read(mapping_list *list, pid_t pid);
// The same, from a descriptor of /proc/PID/maps, which is left open.
void mappings_read_open(mapping_list *list, int descriptor);
const struct mapping *mappings_find(const mapping_list *list, remote_address address);
void mappings_free(mapping_list *list);
