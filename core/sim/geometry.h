// The sizes of the caches and TLBs to simulate.
#pragma once

#include "profile/profile.h"

enum level { LEVEL_L1I, LEVEL_L1D, LEVEL_L2, LEVEL_LL, LEVEL_DTLB1, LEVEL_DTLB2, LEVEL_COUNT };
enum origin { ORIGIN_UNSET, ORIGIN_OPTION, ORIGIN_MACHINE, ORIGIN_ASSUMED };

enum { MOST_WAYS = 4096 };

// A TLB is a cache whose lines are pages. A level that is left out has no lines.
struct shape {
    uint64_t lines;
    uint32_t ways, line_size;
    enum origin origin;
};

struct geometry {
    struct shape levels[LEVEL_COUNT];
};

// Takes the value of the option for a level, where LEVEL_DTLB1 stands for --dtlb.
// Ends luacpi if no cache can be like that.
void geometry_parse(struct geometry *geometry, enum level level, const char *value);
bool geometry_is_given(const struct geometry *geometry);
// Gives the levels that no option has set the shapes of this machine's.
void geometry_complete(struct geometry *geometry);
// Fills the `caches` table.
void geometry_save(const struct geometry *geometry, struct profile *profile);
