// Events by name, through libpfm4.
#pragma once

// libpfm4 has its own copy of the kernel's header, and the two cannot be mixed.
#include <perfmon/pfmlib_perf_event.h>

// The event, in user mode unless its name says otherwise. Ends luacpi if there is no such name.
struct perf_event_attr event_encode(const char *name);
