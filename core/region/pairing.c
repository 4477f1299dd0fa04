#include "region/pairing.h"

#include "region/region_set.h"

typedef VEC(row_id) row_list;

static size_t counter_count(const struct pairing *pairing)
{
    return pairing->counters ? pairing->counters->count : 0;
}

struct capture_row *pairing_add(struct pairing *pairing, row_id region, row_id thread,
                                int64_t number, const struct event_count *events)
{
    if (pairing->passes.count >= CAPTURE_LIMIT)
        return NULL;
    VEC_PUSH(&pairing->passes, (struct measured_pass){capture_unmeasured(region, thread), number});
    for (size_t index = 0; index < counter_count(pairing); index++)
        VEC_PUSH(&pairing->events, events[index]);
    return &VEC_LAST(&pairing->passes).values;
}

void pairing_add_total(struct pairing *pairing, row_id region, row_id thread, int64_t passes)
{
    if (passes < 0)
        map_slot(&pairing->incomplete, region, 0)->number = true;
    else if (passes)
        map_slot(&pairing->totals, region, thread)->number += passes;
}

// By region and thread.
static void list_counted_captures(struct map *lists, const struct profile *profile)
{
    VEC_EACH (capture, &profile->captures) {
        if (capture->executed == PROFILE_NIL)
            continue;
        union map_value *slot = map_slot(lists, capture->region, capture->thread);
        if (!slot->pointer)
            slot->pointer = NEW(row_list);
        VEC_PUSH((row_list *)slot->pointer, capture - profile->captures.items + 1);
    }
}

// Where either run kept only its first passes, they can be told to match only in a single thread.
static bool runs_agree(const struct pairing *pairing, const struct map *lists, row_id region)
{
    int64_t threads = 0, kept = 0, native = 0;
    bool same = true;
    MAP_EACH (entry, lists) {
        if (entry->key != region)
            continue;
        size_t count = ((row_list *)entry->value.pointer)->count;
        threads++;
        kept += (int64_t)count;
        same &= count == map_get(&pairing->totals, region, entry->subkey).number;
    }
    MAP_EACH (entry, &pairing->totals)
        native += entry->key == region ? (int64_t)entry->value.number : 0;
    bool cut = kept < PROFILE_ROW(pairing->profile, regions, region)->passes ||
               map_get(&pairing->incomplete, region, 0).number;
    return cut ? threads == 1 : same && native == kept;
}

static void copy_measured(int64_t *to, int64_t value)
{
    *to = value == PROFILE_NIL ? *to : value;
}

static row_id save_pass(struct profile *profile, const struct measured_pass *pass,
                        const row_list *counted, bool agree)
{
    const struct capture_row *values = &pass->values;
    if (!agree) {
        VEC_PUSH(&profile->captures, *values);
        bool exists = values->thread <= profile->threads.count &&
                      PROFILE_ROW(profile, threads, values->thread)->executed != PROFILE_NIL;
        VEC_LAST(&profile->captures).thread = exists ? values->thread : 0;
        return profile->captures.count;
    }
    if (!counted || pass->number >= (int64_t)counted->count)
        return 0;
    struct capture_row *capture = PROFILE_ROW(profile, captures, counted->items[pass->number]);
    copy_measured(&capture->ns, values->ns);
    copy_measured(&capture->page_faults, values->page_faults);
    copy_measured(&capture->allocations, values->allocations);
    copy_measured(&capture->allocated_bytes, values->allocated_bytes);
    copy_measured(&capture->frees, values->frees);
    return counted->items[pass->number];
}

void pairing_save(struct pairing *pairing)
{
    struct profile *profile = pairing->profile;
    struct map lists = {0};
    list_counted_captures(&lists, profile);
    bool agree[REGION_LIMIT + 1];
    for (row_id region = 1; region <= profile->regions.count; region++)
        agree[region] = runs_agree(pairing, &lists, region);

    const struct event_count *event = pairing->events.items;
    VEC_EACH (pass, &pairing->passes) {
        row_id region = pass->values.region;
        row_id capture = save_pass(
            profile, pass, map_get(&lists, region, pass->values.thread).pointer, agree[region]);
        for (size_t index = 0; index < counter_count(pairing); index++, event++)
            if (capture && event->value != PROFILE_NIL)
                VEC_PUSH(&profile->capture_events,
                         (struct capture_event_row){capture, pairing->counters->rows[index],
                                                    event->value, event->scaled});
    }
    MAP_EACH (entry, &lists) {
        free(((row_list *)entry->value.pointer)->items);
        free(entry->value.pointer);
    }
    map_free(&lists);
}

void pairing_free(struct pairing *pairing)
{
    VEC_FREE(&pairing->passes);
    VEC_FREE(&pairing->events);
    map_free(&pairing->totals);
    map_free(&pairing->incomplete);
}
