#include "profile/schema.h"

#include <string.h>

#define DESCRIBE_INTEGER(name) {#name, COLUMN_INTEGER, TABLE_COUNT, offsetof(row, name)},
#define DESCRIBE_FLAG(name) {#name, COLUMN_FLAG, TABLE_COUNT, offsetof(row, name)},
#define DESCRIBE_TEXT(name) {#name, COLUMN_TEXT, TABLE_COUNT, offsetof(row, name)},
#define DESCRIBE_REF(name, table) {#name, COLUMN_REF, TABLE_##table, offsetof(row, name)},

// Each table has a block of its own, in which `row` names its struct for the macros above.
#define DESCRIBE_TABLE(name, tag, COLUMNS)                                                         \
    if (id == TABLE_##name) {                                                                      \
        typedef struct tag row;                                                                    \
        static const struct column columns[] = {                                                   \
            COLUMNS(DESCRIBE_INTEGER, DESCRIBE_FLAG, DESCRIBE_TEXT, DESCRIBE_REF)};                \
        _Static_assert(COUNT_OF(columns) <= COLUMN_LIMIT, "raise COLUMN_LIMIT");                   \
        static const struct table table = {                                                        \
            #name,       TABLE_##name, offsetof(struct profile, name),                             \
            sizeof(row), columns,      COUNT_OF(columns)};                                         \
        return &table;                                                                             \
    }

const struct table *schema_table(enum table_id id)
{
    PROFILE_TABLES(DESCRIBE_TABLE)
    check_failed("id < TABLE_COUNT", __FILE__, __LINE__);
}

static bool is_named(const char *name, struct text wanted)
{
    return strlen(name) == wanted.size && memcmp(name, wanted.bytes, wanted.size) == 0;
}

const struct table *schema_find_table(struct text name)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        if (is_named(schema_table(id)->name, name))
            return schema_table(id);
    return NULL;
}

const struct column *schema_find_column(const struct table *table, struct text name)
{
    TABLE_EACH (column, table)
        if (is_named(column->name, name))
            return column;
    return NULL;
}

// Every VEC has this layout. It is copied in and out, which keeps to C's aliasing rules.
typedef VEC(char) any_rows;

static any_rows rows_of(const struct profile *profile, const struct table *table)
{
    any_rows rows;
    memcpy(&rows, (const char *)profile + table->offset, sizeof rows);
    return rows;
}

size_t table_size(const struct profile *profile, const struct table *table)
{
    return rows_of(profile, table).count;
}

void *table_row(const struct profile *profile, const struct table *table, size_t id)
{
    return rows_of(profile, table).items + (id - 1) * table->row_size;
}

row_id table_extend(struct profile *profile, const struct table *table, size_t count)
{
    any_rows rows = rows_of(profile, table);
    if (rows.count + count > rows.capacity)
        rows.items = vec_grow(rows.items, &rows.capacity, rows.count + count, table->row_size);
    for (; count > 0; count--) {
        void *row = memset(rows.items + rows.count++ * table->row_size, 0, table->row_size);
        TABLE_EACH (column, table)
            if (column->type == COLUMN_INTEGER)
                cell_set(row, column, PROFILE_NIL);
    }
    memcpy((char *)profile + table->offset, &rows, sizeof rows);
    return rows.count;
}

int64_t cell_get(const void *row, const struct column *column)
{
    const void *cell = (const char *)row + column->offset;
    if (column->type == COLUMN_INTEGER)
        return *(const int64_t *)cell;
    return column->type == COLUMN_FLAG ? *(const bool *)cell : *(const uint32_t *)cell;
}

void cell_set(void *row, const struct column *column, int64_t value)
{
    void *cell = (char *)row + column->offset;
    if (column->type == COLUMN_INTEGER)
        *(int64_t *)cell = value;
    else if (column->type == COLUMN_FLAG)
        *(bool *)cell = value;
    else
        *(uint32_t *)cell = value;
}
