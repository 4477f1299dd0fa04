// Gives every run the same input, and lets only the first run's output through.
#pragma once

#include "cli/stream.h"

struct streams;

// Takes charge of the inherited descriptors. A single run has no need of this.
struct streams *streams_new(void);
void streams_free(struct streams *streams);

// `first` is how the user's run ended, or NULL for that run itself.
void streams_begin_run(struct streams *streams, const struct outcome *first, struct launch *launch);
// Returns NULL, or why no further run can have the same input.
const char *streams_end_run(struct streams *streams, const struct outcome *first);
