// The places that samples and their callers were seen at, each with its way to the caller.
#pragma once

#include "sample/expression.h"
#include "symbols/modules.h"

// How to get one value of the calling frame.
struct rule {
    uint8_t target; // the register that gets it
    uint8_t base;   // for the CFA; the other rules start from the CFA
    bool in_memory; // the result is the value's address
    int64_t offset;
    struct expression expression; // if not empty, it stands for base and offset
};

enum site_kind {
    SITE_WITHOUT_CFI,
    SITE_ORDINARY,
    SITE_SIGNAL,    // its caller was interrupted, and made no call
    SITE_OUTERMOST, // has no caller
};

struct site {
    struct place place;
    enum site_kind kind;
    uint8_t return_register;
    uint8_t rule_count;
    uint64_t last_stack; // for the recorder: the latest deep stack that had this site
    struct rule cfa;
    struct rule rules[]; // for the registers that change
};

// Empty when zeroed.
struct sites {
    struct map by_place;
    struct pool storage;
};

struct site *sites_get(struct sites *sites, struct place place);
void sites_free(struct sites *sites);
