// Loading several profiles as one. Only the sum and one further profile are in memory at a time.
#include <string.h>

#include "profile/file.h"
#include "profile/read.h"
#include "profile/schema.h"

// Past this many rows, further samples no longer keep their run and thread apart.
enum { SAMPLE_DETAIL_LIMIT = 1000000 };

// Unless a table is `appended`, rows that agree in all but their `summed` columns become one.
static const struct rule {
    bool appended;
    const char *summed[COLUMN_LIMIT];
} rules[TABLE_COUNT] = {
    [TABLE_arguments] = {.appended = true},
    [TABLE_runs] = {.appended = true},
    [TABLE_processes] = {.appended = true},
    [TABLE_threads] = {.appended = true},
    [TABLE_events] = {.appended = true},
    [TABLE_thread_spans] = {.appended = true},
    [TABLE_captures] = {.appended = true},
    [TABLE_regions] = {.appended = true},
    [TABLE_heap_sites] = {.appended = true},
    [TABLE_heap_periods] = {.appended = true},
    [TABLE_capture_events] = {.appended = true},
    [TABLE_call_series] = {.appended = true},
    [TABLE_calls] = {.appended = true},
    [TABLE_features] = {.appended = true},
    [TABLE_spans] = {.summed = {"count", "returns"}},
    [TABLE_edges] = {.summed = {"count"}},
    [TABLE_totals] = {.summed = {"beneath", "elsewhere"}},
    [TABLE_misses] = {.summed = {CACHE_COUNTS(COLUMN_NAME)}},
    [TABLE_samples] = {.summed = {"count", "weight"}},
};

struct merge {
    struct profile *sum;
    struct map rows_by_key[TABLE_COUNT];
    const struct profile *part;
    row_id *ids[TABLE_COUNT]; // in the sum, of each row of the part
};

// A row's cells in the order of its columns, with ids that belong to the sum.
struct cells {
    int64_t values[COLUMN_LIMIT];
};

static text_id import_text(struct merge *merge, text_id id)
{
    struct text text = profile_text(merge->part, id);
    return id ? profile_add_bytes(merge->sum, text.bytes, text.size) : 0;
}

static struct cells cells_of(const struct profile *profile, const struct table *table, size_t id)
{
    struct cells cells = {0};
    for (size_t index = 0; index < table->column_count; index++)
        cells.values[index] = cell_get(table_row(profile, table, id), &table->columns[index]);
    return cells;
}

static struct cells import_cells(struct merge *merge, const struct table *table, size_t id)
{
    struct cells cells = cells_of(merge->part, table, id);
    int64_t *value = cells.values;
    TABLE_EACH (column, table) {
        if (column->type == COLUMN_TEXT)
            *value = import_text(merge, *value);
        else if (column->type == COLUMN_REF)
            *value = merge->ids[column->target][*value];
        value++;
    }
    return cells;
}

static void store(void *row, const struct table *table, const struct cells *cells)
{
    for (size_t index = 0; index < table->column_count; index++)
        cell_set(row, &table->columns[index], cells->values[index]);
}

static row_id append(struct profile *sum, const struct table *table, const struct cells *cells)
{
    row_id id = table_extend(sum, table, 1);
    store(table_row(sum, table, id), table, cells);
    return id;
}

// One bit for each summed column.
static uint32_t summed_columns(const struct table *table)
{
    uint32_t summed = 0;
    for (const char *const *name = rules[table->id].summed; *name; name++)
        summed |=
            1U << (schema_find_column(table, (struct text){*name, strlen(*name)}) - table->columns);
    return summed;
}

static struct cells key_of(const struct table *table, uint32_t summed, struct cells cells)
{
    for (size_t index = 0; index < table->column_count; index++)
        if (summed >> index & 1)
            cells.values[index] = 0;
    if (table->id != TABLE_modules)
        return cells;
    struct module_row module = {0};
    store(&module, table, &cells);
    return (struct cells){{module.build_id ? 0 : module.path, module.build_id, module.version}};
}

static void add_up(void *row, const struct table *table, uint32_t summed, const struct cells *cells)
{
    for (size_t index = 0; index < table->column_count; index++) {
        const struct column *column = &table->columns[index];
        if (summed >> index & 1)
            cell_set(row, column,
                     (int64_t)((uint64_t)cell_get(row, column) + (uint64_t)cells->values[index]));
    }
}

static row_id unify(struct merge *merge, const struct table *table, uint32_t summed,
                    const struct cells *cells)
{
    struct cells key = key_of(table, summed, *cells);
    size_t key_size = table->column_count * sizeof *key.values;
    uint64_t hash = hash_bytes(&key, key_size);
    for (uint64_t collisions = 0;; collisions++) {
        union map_value *id = map_slot(&merge->rows_by_key[table->id], hash, collisions);
        if (!id->number)
            return id->number = append(merge->sum, table, cells);
        struct cells known = key_of(table, summed, cells_of(merge->sum, table, id->number));
        if (memcmp(&known, &key, key_size) == 0) {
            add_up(table_row(merge->sum, table, id->number), table, summed, cells);
            return id->number;
        }
    }
}

static void drop_threads(struct merge *merge)
{
    memset(merge->ids[TABLE_threads], 0, (merge->part->threads.count + 1) * sizeof(row_id));
}

// Sends the part's samples to no thread, and to the first event of their kind.
static void drop_sample_detail(struct merge *merge)
{
    drop_threads(merge);
    for (size_t id = 1; id <= merge->part->events.count; id++) {
        row_id *event = &merge->ids[TABLE_events][id];
        const struct event_row *own = PROFILE_ROW(merge->sum, events, *event);
        const struct event_row *first = merge->sum->events.items;
        while (first->name != own->name || first->precise != own->precise)
            first++;
        *event = first - merge->sum->events.items + 1;
    }
}

static bool is_left_out(const struct merge *merge, enum table_id id)
{
    if (id == TABLE_thread_spans)
        return merge->sum->thread_spans.count >= THREAD_SPAN_LIMIT;
    return id == TABLE_arguments && merge->sum->arguments.count > 0;
}

static void merge_table(struct merge *merge, const struct table *table)
{
    size_t rows = table_size(merge->part, table);
    row_id *ids = merge->ids[table->id] = allocate((rows + 1) * sizeof(row_id));
    if (is_left_out(merge, table->id))
        return;
    if (table->id == TABLE_samples && merge->sum->samples.count > SAMPLE_DETAIL_LIMIT)
        drop_sample_detail(merge);
    if (table->id == TABLE_misses && merge->sum->misses.count >= THREAD_MISS_LIMIT)
        drop_threads(merge);
    uint32_t summed = summed_columns(table);
    for (size_t id = 1; id <= rows; id++) {
        struct cells cells = import_cells(merge, table, id);
        ids[id] = rules[table->id].appended ? append(merge->sum, table, &cells)
                                            : unify(merge, table, summed, &cells);
    }
}

// So that a run keeps its total even if its samples lose their detail.
static void weigh_events(struct profile *part)
{
    VEC_EACH (event, &part->events)
        event->weight = 0;
    VEC_EACH (sample, &part->samples) {
        struct event_row *event = PROFILE_ROW(part, events, sample->event);
        event->weight = (int64_t)((uint64_t)event->weight + (uint64_t)sample->weight);
    }
}

static void merge_part(struct merge *merge, struct profile *part, size_t source)
{
    VEC_EACH (run, &part->runs)
        run->source = (int64_t)source;
    weigh_events(part);
    merge->part = part;
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        merge_table(merge, schema_table(id));
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        free(merge->ids[id]);
}

static const char *arch_of(const struct profile *profile)
{
    return profile->runs.count ? profile_text(profile, profile->runs.items->arch).bytes : NULL;
}

static char *check_arch(const struct profile *sum, const struct profile *part, const char *path)
{
    const char *before = arch_of(sum), *arch = arch_of(part);
    if (!before || !arch || strcmp(before, arch) == 0)
        return NULL;
    return format_text("cannot merge %s, recorded on %s, with profiles from %s; report on each "
                       "architecture apart",
                       path, arch, before);
}

static char *merge_files(struct profile *sum, const path_list *paths)
{
    struct merge merge = {.sum = sum};
    char *error = NULL;
    for (size_t index = 0; index < paths->count && !error; index++) {
        struct profile *part = profile_new();
        error = profile_read(part, paths->items[index]);
        if (!error)
            error = check_arch(sum, part, paths->items[index]);
        if (!error)
            merge_part(&merge, part, index);
        profile_free(part);
    }
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        map_free(&merge.rows_by_key[id]);
    return error;
}

struct profile *profile_load(const char *const *paths, size_t count, char **error)
{
    struct profile *profile = profile_new();
    path_list found = {0};
    for (size_t index = 0; index < count; index++)
        profile_find(&found, paths[index]);
    *error =
        found.count == 1 ? profile_read(profile, found.items[0]) : merge_files(profile, &found);
    path_list_free(&found);
    if (!*error)
        return profile;
    profile_free(profile);
    return NULL;
}
