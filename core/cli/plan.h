// Which runs a recording makes, and in what order.
#pragma once

#include "cli/recording.h"

enum { COUNTED = COLLECT_COUNTS | COLLECT_TOTALS | COLLECT_CACHE };
// Each of these has a native run of its own, after the counted and the sampled ones.
// The last two are further runs of `regions`.
enum { REGION_EVENTS = 1 << 16, REGION_ALLOCATIONS = 1 << 17 };
enum { PROBED = COLLECT_HEAP | COLLECT_REGIONS | REGION_EVENTS | REGION_ALLOCATIONS };

// The collectors of the run with this index, or 0 if there are not so many runs.
unsigned planned_collectors(const struct recording *recording, int index);
int planned_runs(const struct recording *recording);
// Whether a run has to show that the program can safely be run again.
bool must_watch(const struct options *options);
// If this launch of a rank cannot make all the runs, says in the profile what the next should be.
void note_missing_launches(const struct recording *recording);
