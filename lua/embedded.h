// The files that are built into luacpi: the Lua library, the scripts and what they need.
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *path; // within the source tree: "scripts/report.lua"
    size_t size;
    const char *bytes;
};

extern const struct embedded_file embedded_files[]; // ends with a NULL path
