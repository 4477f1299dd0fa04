// Which stop the event loop takes next, and whether it sleeps until then. Private to this folder.
#pragma once

#include "tracee/family.h"
#include "tracee/stop.h"

struct waiter {
    const struct family *family;
    struct collector_hooks *hooks;
    bool has_spare_cpu;
    int64_t crowded_until_ns;
    size_t stops, turn;
};

struct waiter waiter_new(const struct family *family, struct collector_hooks *hooks);
struct stop waiter_next_stop(struct waiter *waiter, int64_t deadline);
