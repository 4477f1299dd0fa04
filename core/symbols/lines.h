// Source lines and inlined calls.
#pragma once

#include "symbols/addresses.h"
#include "symbols/module.h"

typedef VEC(struct range) range_list;

// Adds to `lines` and `inlines` for `code`, which is in order of its starts and may overlap.
void lines_describe(struct module *module, const range_list *code);
