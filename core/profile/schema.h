// The tables of tables.h as data, for code that treats every table alike.
#pragma once

#include "profile/profile.h"

#define DECLARE_TABLE_ID(name, tag, COLUMNS) TABLE_##name,
enum table_id { PROFILE_TABLES(DECLARE_TABLE_ID) TABLE_COUNT };

// The file stores these numbers.
enum column_type { COLUMN_INTEGER, COLUMN_FLAG, COLUMN_TEXT, COLUMN_REF };

struct column {
    const char *name;
    enum column_type type;
    enum table_id target; // of a COLUMN_REF
    size_t offset;
};

enum { COLUMN_LIMIT = 32 };

#define COLUMN_NAME(name) #name,

struct table {
    const char *name;
    enum table_id id;
    size_t offset, row_size;
    const struct column *columns;
    size_t column_count;
};

#define TABLE_EACH(column, table)                                                                  \
    for (const struct column *column = (table)->columns;                                           \
         column < (table)->columns + (table)->column_count; column++)

const struct table *schema_table(enum table_id id);
const struct table *schema_find_table(struct text name);                              // or NULL
const struct column *schema_find_column(const struct table *table, struct text name); // or NULL

size_t table_size(const struct profile *profile, const struct table *table);
// Valid until the table next grows.
void *table_row(const struct profile *profile, const struct table *table, size_t id);
// Appends rows in which every column is nil. Returns the id of the last.
row_id table_extend(struct profile *profile, const struct table *table, size_t count);

// A cell of any type, as an integer.
int64_t cell_get(const void *row, const struct column *column);
void cell_set(void *row, const struct column *column, int64_t value);
