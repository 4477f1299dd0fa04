// The markers of luacpi.h, as a module's notes list them.
#pragma once

#include "symbols/modules.h"

struct marker {
    uint64_t address;
    bool begins;
    const char *name; // lasts as long as the module's file
};

typedef VEC(struct marker) marker_list;

void markers_read(marker_list *markers, struct module *module);
