// What to say about a --region that names nothing.
#pragma once

#include "region/region_set.h"

// After a run, which shows what the program loads. Ends luacpi if a name was found nowhere.
void check_region_names(const struct region_set *regions);
