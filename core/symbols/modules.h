// The files that code comes from, shared by all runs of one recording.
#pragma once

#include "profile/profile.h"
#include "tracee/mappings.h"

struct modules;
struct module;

// A place in the code that means the same in every run, wherever the module was loaded.
struct place {
    struct module *module;
    uint64_t address; // ELF virtual address
};

struct modules *modules_new(struct profile *profile);
void modules_free(struct modules *modules);

// The place of the first byte of a mapping of process `pid`, which may have ended. Never fails:
// damaged files cost only their names, and code outside any ELF file is in "[generated]".
struct place modules_locate(struct modules *modules, pid_t pid, const struct mapping *mapping);

// The module for code that was the `version`th replacement at its address. 0 is `module` itself.
struct module *module_version(struct module *module, unsigned version);

// The module's row in the profile, which is added on first use.
row_id module_row(struct module *module);

// The `size` bytes at a place, or NULL if the module's file does not have them.
const uint8_t *module_bytes_at(struct place place, size_t size);

struct function_bounds {
    uint64_t start, end; // of the contiguous part that holds the address
    uint64_t entry;      // of the whole function: differs from `start` in a cold part
};

// Finds the function around a place, exactly as the `symbols` table will give it (labels aside).
bool module_function_at(struct place place, struct function_bounds *bounds);

// After each run: names its generated code, and matches that with the first run's.
void modules_end_run(struct modules *modules);

// After the last run: fills `symbols`, `lines` and `inlines` for the code in `spans`, `frames` and
// `heap_frames`.
void modules_describe(struct modules *modules);
