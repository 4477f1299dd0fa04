// A profile in memory: the tables of tables.h, and the texts that they name.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"
#include "base/memory.h"
#include "profile/tables.h"

typedef uint32_t row_id;
typedef uint32_t text_id;
#define PROFILE_NIL INT64_MIN

#define DECLARE_INTEGER(name) int64_t name;
#define DECLARE_FLAG(name) bool name;
#define DECLARE_TEXT(name) text_id name;
#define DECLARE_REF(name, table) row_id name;
#define DECLARE_ROW(name, tag, COLUMNS)                                                            \
    struct tag {                                                                                   \
        COLUMNS(DECLARE_INTEGER, DECLARE_FLAG, DECLARE_TEXT, DECLARE_REF)                          \
    };
PROFILE_TABLES(DECLARE_ROW)

struct text {
    const char *bytes; // followed by a NUL
    size_t size;
};

struct profile {
#define DECLARE_TABLE(name, tag, COLUMNS) VEC(struct tag) name;
    PROFILE_TABLES(DECLARE_TABLE)

    VEC(struct text) texts; // equal texts share an id, which is the index plus one
    struct map text_ids;
    struct pool text_storage;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);

// Appends a row and gives its id: PROFILE_ADD(profile, notes, .topic = a, .text = b).
#define PROFILE_ADD(profile, table, ...)                                                           \
    (VEC_PUSH(&(profile)->table, (__typeof__(*(profile)->table.items)){__VA_ARGS__}),              \
     (row_id)(profile)->table.count)
// Valid until the table next grows.
#define PROFILE_ROW(profile, table, id) (&(profile)->table.items[(id)-1])

text_id profile_add_bytes(struct profile *profile, const void *bytes, size_t size);
text_id profile_add_text(struct profile *profile, const char *text); // NULL gives nil
struct text profile_text(const struct profile *profile, text_id id); // nil gives NULL bytes
// Unless it is there already.
void profile_add_note(struct profile *profile, const char *topic, const char *text);

enum collector {
    COLLECT_COUNTS = 1,
    COLLECT_TOTALS = 2,
    COLLECT_SAMPLES = 4,
    COLLECT_CACHE = 8,
    COLLECT_HEAP = 16,
    COLLECT_REGIONS = 32,
    COLLECT_CALLS = 64,
};
