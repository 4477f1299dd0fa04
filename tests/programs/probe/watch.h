// The stubs of watch.c.
#pragma once

#include "probe/stub.h"

struct seen {
    uint64_t calls, arguments, results, depth;
};

stub_function count_call, count_result, stop_at_odd;
