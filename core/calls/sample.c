#include "calls/sample.h"

#include <math.h>
#include <string.h>

enum { SLACK = 8 }; // it is cut back once it is an eighth too large

void sample_start(struct call_sample *sample, size_t size)
{
    *sample = (struct call_sample){.size = size, .ceiling = 1, .random = {0x330e, 0x5eed, 0xca11}};
}

static void release(struct sampled_call *call)
{
    VEC_FREE(&call->features);
    call->evicted = true;
    if (!call->open)
        free(call);
}

void sample_close_call(struct sampled_call *call, bool returned)
{
    call->open = false;
    call->returned = returned;
    if (call->evicted)
        release(call);
}

static int by_key(const void *left, const void *right)
{
    const struct sampled_call *const *first = left, *const *second = right;
    return ((*first)->key > (*second)->key) - ((*first)->key < (*second)->key);
}

static int by_thread_and_number(const void *left, const void *right)
{
    const struct sampled_call *first = *(void *const *)left, *second = *(void *const *)right;
    if (first->thread != second->thread)
        return first->thread < second->thread ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static void cut_back(struct call_sample *sample)
{
    if (sample->calls.count <= sample->size)
        return;
    qsort(sample->calls.items, sample->calls.count, sizeof *sample->calls.items, by_key);
    sample->ceiling = sample->calls.items[sample->size]->key;
    while (sample->calls.count > sample->size)
        release(VEC_POP(&sample->calls));
}

struct sampled_call *sample_offer(struct call_sample *sample, struct call_turn *turn, row_id thread,
                                  uint64_t *passes)
{
    if (sample->calls.count > sample->size + sample->size / SLACK)
        cut_back(sample);
    double key = erand48(sample->random) * (1 - turn->rarity);
    int64_t number = turn->calls + 1;
    double run =
        sample->ceiling < 1 ? log1p(-erand48(sample->random)) / log1p(-sample->ceiling) : 0;
    *passes = (uint64_t)fmin(run, 0x1p60);
    *turn = (struct call_turn){1 - sample->ceiling, number + (int64_t)*passes};
    if (key >= sample->ceiling)
        return NULL;

    struct sampled_call *call = NEW(struct sampled_call);
    *call = (struct sampled_call){key, thread, number, .open = true};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        call->costs[metric] = PROFILE_NIL;
    VEC_PUSH(&sample->calls, call);
    return call;
}

static void save_call(struct profile *profile, row_id series, const struct sampled_call *call)
{
    const int64_t *costs = call->costs;
    row_id row = PROFILE_ADD(
        profile, calls, series, call->thread, call->number, costs[METRIC_EXECUTED],
        costs[METRIC_TIME], costs[METRIC_ALLOCATED_BYTES], costs[METRIC_LOCK_WAIT],
        costs[METRIC_LOCK_HOLD], costs[METRIC_MINOR_FAULTS], costs[METRIC_MAJOR_FAULTS]);
    VEC_EACH (feature, &call->features) {
        struct feature_row value = {row, feature->name, PROFILE_NIL, PROFILE_NIL, feature->label};
        double real = feature->number.real + 0.0; // -0.0 has the bits of nil
        if (!feature->label && feature->number.is_real)
            memcpy(&value.real, &real, sizeof real);
        else if (!feature->label)
            value.integer = feature->number.integer;
        VEC_PUSH(&profile->features, value);
    }
}

void sample_save(struct call_sample *sample, struct profile *profile, struct call_series_row series)
{
    cut_back(sample);
    if (sample->calls.count)
        qsort(sample->calls.items, sample->calls.count, sizeof *sample->calls.items,
              by_thread_and_number);
    series.calls = sample->total;
    VEC_EACH (call, &sample->calls) {
        if ((*call)->returned)
            save_call(profile, profile->call_series.count + 1, *call);
        else
            series.abandoned++;
        release(*call);
    }
    VEC_PUSH(&profile->call_series, series);
    VEC_FREE(&sample->calls);
    sample_start(sample, sample->size);
}
