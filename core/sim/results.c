// Keeps each thread's counts, and puts them in the profile.
#include <inttypes.h>

#include "sim/state.h"

static struct cache_counts *counts_of(struct results *results, uintptr_t module, uint64_t address)
{
    union map_value *slot = map_slot(&results->by_place, module, address);
    if (!slot->pointer)
        slot->pointer = POOL_NEW(&results->pool, struct cache_counts);
    return slot->pointer;
}

struct cache_counts *counts_at(struct sim_thread *thread, const struct passage *passage,
                               uint32_t offset)
{
    if (!thread->counting)
        return &thread->discarded;
    return counts_of(&thread->results, (uintptr_t)passage->place.module,
                     passage->place.address + offset);
}

void results_add_runs(struct cache_counts *counts, const struct access *access, int64_t runs)
{
    if (access->form == ACCESS_PLAIN || access->form == ACCESS_UNKNOWN)
        count_accesses(counts, access, runs);
}

void results_activate(struct sim_thread *thread, struct passage *passage)
{
    passage->active = true;
    struct operand *operands = passage_operands(thread->passages, passage);
    for (size_t index = 0; index < passage->operand_count; index++)
        operands[index].counts = counts_at(thread, passage, operands[index].offset);
    struct brief *brief = &thread->passages->briefs[passage->number];
    if (passage->fetch_count <= 2 && brief->words <= BRIEF_LABELS) {
        brief->first_line = passage->fetches[0].line;
        brief->last_line = passage->fetches[passage->fetch_count - 1].line;
    }
    VEC_PUSH(&thread->sim->active, passage);
}

static void collect(struct sim_thread *thread, struct passage *passage)
{
    struct brief *brief = &thread->passages->briefs[passage->number];
    const struct operand *operands = passage_operands(thread->passages, passage);
    int64_t runs = (int64_t)(brief->tally % TALLY_WRONG);
    for (size_t index = 0; runs && index < passage->operand_count; index++)
        results_add_runs(operands[index].counts, &operands[index].access, runs);
    int64_t wrong = (int64_t)(brief->tally / TALLY_WRONG);
    if (wrong)
        counts_at(thread, passage, passage->size - passage->lengths[passage->instructions - 1])
            ->branch_misses += wrong;
    for (size_t index = 0; index < passage->fetch_count; index++)
        passage->fetches[index].counts = NULL;
    brief->tally = 0;
    brief->first_line = brief->last_line = NO_CODE_LINE;
    passage->active = false;
}

void results_mount(struct sim *sim, struct sim_thread *thread)
{
    if (sim->mounted == thread)
        return;
    if (sim->mounted)
        phrases_collect(sim->mounted);
    VEC_EACH (passage, &sim->active)
        collect(sim->mounted, *passage);
    sim->active.count = sim->tallied = 0;
    sim->mounted = thread;
    if (thread)
        VEC_PUSH(&sim->active, thread->passages->all.items[thread->last]);
}

void sim_set_thread_base(struct sim_thread *thread, uint64_t base)
{
    thread->thread_base = base;
}

void sim_set_counting(struct sim_thread *thread, bool counting)
{
    if (thread->counting != counting)
        results_mount(thread->sim, NULL);
    thread->counting = counting;
}

static void add_counts(struct cache_counts *sum, const struct cache_counts *part)
{
#define ADD_COUNT(name) sum->name += part->name;
    CACHE_COUNTS(ADD_COUNT)
}

static int compare_rows(const void *one, const void *other)
{
    const struct miss_row *first = one, *second = other;
    if (first->module != second->module)
        return first->module < second->module ? -1 : 1;
    return (first->address > second->address) - (first->address < second->address);
}

static void save(const struct results *results, struct profile *profile, row_id thread)
{
    size_t before = profile->misses.count;
    MAP_EACH (entry, &results->by_place) {
        const struct cache_counts *counts = entry->value.pointer;
#define COPY_COUNT(name) .name = counts->name,
        PROFILE_ADD(profile, misses, .thread = thread,
                    .module = module_row((struct module *)entry->key),
                    .address = (int64_t)entry->subkey, CACHE_COUNTS(COPY_COUNT));
    }
    if (profile->misses.count > before)
        qsort(profile->misses.items + before, profile->misses.count - before,
              sizeof(struct miss_row), compare_rows);
}

static void results_free(struct results *results)
{
    map_free(&results->by_place);
    pool_free(&results->pool);
}

struct sim *sim_new(const struct geometry *geometry, struct profile *profile)
{
    struct sim *sim = NEW(struct sim);
    *sim = (struct sim){.geometry = *geometry, .profile = profile};
    lower_level_open(&sim->ll, &geometry->levels[LEVEL_LL]);
    return sim;
}

void sim_finish(struct sim *sim)
{
    geometry_save(&sim->geometry, sim->profile);
    save(&sim->pooled, sim->profile, 0);
    if (sim->unknown_accesses) {
        char *text = format_text("%" PRId64 " reads and writes count without their misses, since "
                                 "their addresses cannot be told",
                                 sim->unknown_accesses);
        profile_add_note(sim->profile, "not simulated", text);
        free(text);
    }
    results_free(&sim->pooled);
    lower_level_close(&sim->ll);
    VEC_FREE(&sim->active);
    VEC_FREE(&sim->code_misses);
    free(sim);
}

struct sim_thread *sim_thread_new(struct sim *sim, struct passages *passages, uint32_t space)
{
    struct sim_thread *thread = allocate_aligned(sizeof *thread);
    hierarchy_open(&thread->hierarchy, &sim->geometry, &sim->ll, space);

    thread->sim = sim;
    thread->passages = passages;
    passages_open(passages, &sim->geometry);
    return thread;
}

void sim_thread_finish(struct sim_thread *thread, row_id row)
{
    struct sim *sim = thread->sim;
    results_mount(sim, NULL);
    if (sim->profile->misses.count < THREAD_MISS_LIMIT)
        save(&thread->results, sim->profile, row);
    else
        MAP_EACH (entry, &thread->results.by_place)
            add_counts(counts_of(&sim->pooled, entry->key, entry->subkey), entry->value.pointer);
    results_free(&thread->results);
    hierarchy_close(&thread->hierarchy);
    free_aligned(thread);
}
