// Has the C library's lock functions keep each thread's clocks of waiting and holding.
#pragma once

#include "probe/probe.h"

// Returns NULL, or the name of one that could not be wrapped. The caller frees it.
char *locks_wrap(const struct probe_client *client, struct thread *thread,
                 const struct image *image);
