// The rules that merging and the Lua library rely on, checked for every profile that is loaded.
#include <string.h>

#include "profile/read.h"
#include "profile/schema.h"

// The columns that are never nil.
static const char *const required[TABLE_COUNT][COLUMN_LIMIT] = {
    [TABLE_arguments] = {"text"},
    [TABLE_notes] = {"topic", "text"},
    [TABLE_processes] = {"run"},
    [TABLE_threads] = {"process"},
    [TABLE_modules] = {"path"},
    [TABLE_spans] = {"module", "address", "count", "returns", "bytes", "lengths", "ending"},
    [TABLE_thread_spans] = {"thread", "span", "count"},
    [TABLE_edges] = {"module", "address", "to_module", "to_address", "count"},
    [TABLE_totals] = {"edge", "beneath", "elsewhere"},
    [TABLE_events] = {"run", "name"},
    [TABLE_frames] = {"module", "address"},
    [TABLE_samples] = {"event", "frame", "count", "weight"},
    [TABLE_heap_frames] = {"module", "address"},
    [TABLE_heap_sites] = {"thread", "allocations", "allocated_bytes", "frees", "short_lived",
                          "peak_blocks", "peak_bytes", "unfreed_blocks", "unfreed_bytes"},
    [TABLE_heap_periods] = {"run", "end_ns", "bytes", "allocations"},
    [TABLE_watched] = {"name", "pattern"},
    [TABLE_call_series] = {"watched", "run", "metrics", "abandoned"},
    [TABLE_calls] = {"series", "number"},
    [TABLE_features] = {"call", "name"},
    [TABLE_symbols] = {"module", "address", "size"},
    [TABLE_caches] = {"name", "lines", "ways", "line_size", "origin"},
    [TABLE_misses] = {"module", "address", CACHE_COUNTS(COLUMN_NAME)},
    [TABLE_lines] = {"module", "address", "size"},
};

static bool is_required(const struct table *table, const struct column *column)
{
    for (const char *const *name = required[table->id]; *name; name++)
        if (strcmp(*name, column->name) == 0)
            return true;
    return false;
}

static int64_t highest_value(const struct profile *profile, const struct table *table,
                             const struct column *column, size_t id)
{
    if (column->type == COLUMN_TEXT)
        return (int64_t)profile->texts.count;
    if (column->type != COLUMN_REF)
        return INT64_MAX;
    return (int64_t)(column->target == table->id
                         ? id - 1 // so that no chain is a cycle
                         : table_size(profile, schema_table(column->target)));
}

static char *check_column(const struct profile *profile, const struct table *table,
                          const struct column *column)
{
    int64_t nil = column->type == COLUMN_INTEGER ? PROFILE_NIL : 0;
    int64_t lowest = nil + is_required(table, column);
    for (size_t id = 1, rows = table_size(profile, table); id <= rows; id++) {
        int64_t value = cell_get(table_row(profile, table, id), column);
        if (value < lowest || value > highest_value(profile, table, column, id))
            return format_text("row %zu of `%s` has an impossible `%s`", id, table->name,
                               column->name);
    }
    return NULL;
}

static bool lengths_match_bytes(const struct profile *profile, const struct span_row *span)
{
    struct text lengths = profile_text(profile, span->lengths);
    size_t size = 0;
    for (size_t index = 0; index < lengths.size; index++)
        size += (uint8_t)lengths.bytes[index];
    return size > 0 && size == profile_text(profile, span->bytes).size &&
           !memchr(lengths.bytes, 0, lengths.size);
}

char *profile_check(const struct profile *profile)
{
    for (enum table_id id = 0; id < TABLE_COUNT; id++) {
        const struct table *table = schema_table(id);
        TABLE_EACH (column, table) {
            char *fault = check_column(profile, table, column);
            if (fault)
                return fault;
        }
    }
    VEC_EACH (span, &profile->spans)
        if (!lengths_match_bytes(profile, span))
            return format_text("a span's instruction lengths do not match its bytes");
    return NULL;
}
