// Running the scripts, for `run` and `report`.
#pragma once

#include "cli/options.h"

// The stream that --report-to names, or else `usual`.
FILE *reporting_open(const struct options *options, FILE *usual);

// Runs the scripts and closes a stream of our own. Returns the exit status that they call for.
int reporting_run(const struct options *options, struct profile *profile,
                  const struct report_target *target);
