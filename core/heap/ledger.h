// The account of a run's heap: what each thread and stack holds, now and at the peak.
#pragma once

#include "profile/profile.h"

struct holding {
    int64_t blocks, bytes;
};

// One thread's allocations from one stack.
struct account {
    row_id thread, frame;
    int64_t allocations, allocated_bytes, short_lived, frees;
    struct holding live, at_peak, leaked;
    uint64_t peaks; // the ledger's, when `at_peak` was last brought up to date
};

enum { PERIOD_LIMIT = 512 };

struct period {
    int64_t highest, allocations;
};

// Empty when zeroed, but for `started`.
struct ledger {
    VEC(struct account) accounts;
    int64_t bytes, peak_bytes;
    uint64_t peaks; // how often the peak has risen

    // Periods double in length whenever the run outgrows them. Times are by stub_clock.
    uint64_t started;
    int period_bits;
    size_t period;
    struct period periods[PERIOD_LIMIT];
};

struct block {
    uint32_t account; // from 1; 0 for no block
    uint64_t size;
};

enum fate { FREED, FREED_AT_ONCE, LEAKED, DISCARDED };

uint32_t ledger_open_account(struct ledger *ledger, row_id thread, row_id frame);
void ledger_advance(struct ledger *ledger, uint64_t time);
void ledger_add(struct ledger *ledger, struct block block);
void ledger_remove(struct ledger *ledger, struct block block, enum fate fate);

// Fills `heap_sites` and `heap_periods`, and frees the accounts.
void ledger_close(struct ledger *ledger, struct profile *profile, row_id run, double ns_per_tick);
