// The functions that are watched, and what all runs do alike.
#include <string.h>

#include "calls/watched.h"
#include "symbols/module.h"

const char *const metric_names[] = {"executed",  "time",         "allocated_bytes", "lock_wait",
                                    "lock_hold", "minor_faults", "major_faults",    NULL};

unsigned calls_native_metrics(unsigned metrics, int index)
{
    static const unsigned groups[] = {METRIC_BIT(TIME), LOCK_METRICS, METRIC_BIT(ALLOCATED_BYTES),
                                      FAULT_METRICS};
    for (const unsigned *group = groups; group < groups + COUNT_OF(groups); group++)
        if (metrics & *group && index-- == 0)
            return metrics & *group;
    return 0;
}

struct calls *calls_new(const struct call_options *options, struct modules *modules)
{
    struct calls *calls = NEW(struct calls);
    *calls = (struct calls){.options = options,
                            .modules = modules,
                            .profile = modules->profile,
                            .reader = feature_reader_new(modules, options->depth),
                            .found = allocate(options->functions.count * sizeof(bool))};
    return calls;
}

static text_id unreadable_parameters(struct profile *profile, const struct inputs *inputs)
{
    char *list = NULL;
    VEC_EACH (parameter, &inputs->parameters) {
        if (!parameter->is_lost)
            continue;
        char *longer = format_text("%s%s%s", list ? list : "", list ? ", " : "", parameter->name);
        free(list);
        list = longer;
    }
    text_id text = profile_add_text(profile, list);
    free(list);
    return text;
}

static struct watched *watched_for(struct calls *calls, struct watched_row row)
{
    VEC_EACH (watched, &calls->watched) {
        struct watched_row *known = PROFILE_ROW(calls->profile, watched, (*watched)->row);
        if (known->name == row.name && known->module == row.module && known->file == row.file) {
            known->inlined |= row.inlined;
            known->unreadable = known->unreadable ? known->unreadable : row.unreadable;
            return *watched;
        }
    }
    struct watched *watched = NEW(struct watched);
    VEC_PUSH(&calls->profile->watched, row);
    watched->row = calls->profile->watched.count;
    sample_start(&watched->sample, calls->options->sample_size);
    VEC_PUSH(&calls->watched, watched);
    return watched;
}

static void add_entry(struct calls *calls, struct module *module,
                      const struct named_function *function, const char *pattern)
{
    if (calls->entries.count == ENTRY_LIMIT)
        fail("--function names more than %d functions; '%s' goes beyond that. Use narrower "
             "patterns.",
             ENTRY_LIMIT, pattern);
    struct profile *profile = calls->profile;
    struct entry *entry = NEW(struct entry);
    // A resolver's parameters are not those of the code that it picks.
    struct place place = {module, function->indirect ? 0 : function->address};
    const struct inputs *inputs = entry->inputs =
        inputs_new(calls->reader, place, function->name, calls->chosen.items[0]->module);
    const char *debug_info = !inputs->described            ? NULL
                             : inputs->described == module ? "definition"
                                                           : "declaration";
    char *plain_name = strchr(function->name, '(') ? function_plain_name(function->name) : NULL;
    entry->watched = watched_for(
        calls, (struct watched_row){.name = profile_add_text(profile, function->name),
                                    .plain_name = profile_add_text(
                                        profile, plain_name && *plain_name ? plain_name : NULL),
                                    .pattern = profile_add_text(profile, pattern),
                                    .module = module_row(module),
                                    .file = profile_add_text(profile, inputs->file),
                                    .debug_info = profile_add_text(profile, debug_info),
                                    .inlined = inputs->inlined,
                                    .unreadable = unreadable_parameters(profile, inputs)});
    free(plain_name);
    entry->index = calls->entries.count;
    VEC_PUSH(&calls->entries, entry);
    map_slot(&calls->entries_by_place, (uintptr_t)module, function->address)->pointer = entry;
}

struct entry *calls_entry_at(const struct calls *calls, struct place place)
{
    return map_get(&calls->entries_by_place, (uintptr_t)place.module->original, place.address)
        .pointer;
}

const function_list *calls_choose(struct calls *calls, struct module *module)
{
    VEC_EACH (known, &calls->chosen)
        if ((*known)->module == module)
            return &(*known)->functions;
    struct chosen *chosen = NEW(struct chosen);
    chosen->module = module;
    VEC_PUSH(&calls->chosen, chosen);
    for (size_t index = 0; module->file && index < calls->options->functions.count; index++) {
        const char *pattern = calls->options->functions.items[index];
        function_list named = {0};
        functions_named(&named, module, pattern);
        VEC_EACH (function, &named) {
            calls->found[index] = true;
            if (calls_entry_at(calls, (struct place){module, function->address}))
                continue;
            add_entry(calls, module, function, pattern);
            VEC_PUSH(&chosen->functions, *function);
            function->name = NULL;
        }
        function_list_free(&named);
    }
    return &chosen->functions;
}

void calls_begin_run(struct calls *calls, row_id run, unsigned metrics)
{
    calls->run = run;
    calls->metrics = metrics;
    calls->reader->spare_faults = metrics & FAULT_METRICS;
}

struct sampled_call *calls_offer(struct calls *calls, const struct entry *entry,
                                 struct thread *thread, uint64_t bias, uint64_t *passes)
{
    union map_value *turn = map_slot(&calls->turns, thread->row, entry->index);
    turn->pointer = turn->pointer ? turn->pointer : NEW(struct call_turn);
    struct sampled_call *call =
        sample_offer(&entry->watched->sample, turn->pointer, thread->row, passes);
    if (call)
        features_read(calls->reader, entry->inputs, thread, bias, &call->features);
    return call;
}

void calls_return_passes(struct calls *calls, const struct entry *entry, row_id thread,
                         uint64_t unused)
{
    struct call_turn *turn = map_get(&calls->turns, thread, entry->index).pointer;
    if (turn)
        turn->calls -= (int64_t)unused;
}

void calls_end_run(struct calls *calls)
{
    MAP_EACH (turn, &calls->turns) {
        calls->entries.items[turn->subkey]->watched->sample.total +=
            ((struct call_turn *)turn->value.pointer)->calls;
        free(turn->value.pointer);
    }
    map_free(&calls->turns);
    char *names = names_of_bits(metric_names, calls->metrics);
    VEC_EACH (item, &calls->watched) {
        struct watched *watched = *item;
        sample_save(&watched->sample, calls->profile,
                    (struct call_series_row){.watched = watched->row,
                                             .run = calls->run,
                                             .metrics = profile_add_text(calls->profile, names),
                                             .resolution_ns = watched->resolution_ns
                                                                  ? watched->resolution_ns
                                                                  : PROFILE_NIL});
        if (watched->is_missed)
            VEC_LAST(&calls->profile->call_series).calls = PROFILE_NIL;
        watched->resolution_ns = 0;
        watched->is_missed = false;
    }
    free(names);
}

void calls_finish(struct calls *calls)
{
    if (!calls)
        return;
    for (size_t index = 0; index < calls->options->functions.count; index++)
        if (!calls->found[index])
            calls_explain_unmatched(calls, calls->options->functions.items[index]);
    VEC_EACH (entry, &calls->entries) {
        inputs_free((*entry)->inputs);
        free(*entry);
    }
    VEC_EACH (chosen, &calls->chosen) {
        function_list_free(&(*chosen)->functions);
        free(*chosen);
    }
    VEC_EACH (watched, &calls->watched)
        free(*watched);
    VEC_FREE(&calls->entries);
    VEC_FREE(&calls->chosen);
    VEC_FREE(&calls->watched);
    map_free(&calls->entries_by_place);
    feature_reader_free(calls->reader);
    free(calls->found);
    free(calls);
}
