// What the files of this folder share about a module.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/modules.h"

struct module {
    struct modules *modules;
    char *path;
    row_id row;
    unsigned version;
    struct module *original; // itself in version 0, which alone has the fields below

    struct elf_file *file;       // NULL for generated code, and for a file that could not be read
    struct generated *generated; // only for generated code
    char *build_id;

    // Each is made on first use.
    struct elf_file *debug_file;
    bool debug_file_sought;
    struct functions *functions;
    struct debug_info *debug_info;
    struct call_frames *call_frames;
};

// Takes `file`, which may be NULL.
struct module *modules_add(struct modules *modules, const char *path, struct elf_file *file);

// Forgets a module's files if they were overwritten, and says so in the profile.
void module_check_files(struct module *module);

struct modules {
    struct profile *profile;
    VEC(struct module *) all;
    struct module *generated, *first_generated; // of the current run, and of the first
    struct module *vdso;
    struct map by_mapping; // device and inode, as mappings give them
    struct map by_status;  // a hash of what stat says, which changes with the contents
    struct map by_name;    // a hash of the file's name and size, and a serial number
    struct map versions;   // the original, and the version
};
