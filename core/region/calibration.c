#include "region/calibration.h"

#include "include/luacpi.h"

enum { STUB_PASSES = 4000, STOPPED_PASSES = 200 };

void calibration_pass_through(void)
{
    for (int turn = 0; turn < STUB_PASSES; turn++) {
        LUACPI_BEGIN("stub");
        LUACPI_END("stub");
    }
    for (int turn = 0; turn < STOPPED_PASSES; turn++) {
        LUACPI_BEGIN("stop");
        LUACPI_END("stop");
    }
}

typedef VEC(int64_t) value_list;

struct trial {
    size_t counters;
    value_list clock, events[COUNTER_LIMIT_PER_RUN];
};

static void on_pass(void *context, const struct native_pass *pass)
{
    struct trial *trial = context;
    VEC_PUSH(&trial->clock, (int64_t)(pass->lap->end.time - pass->lap->start.time));
    for (size_t index = 0; index < trial->counters; index++)
        if (pass->events[index].value != PROFILE_NIL)
            VEC_PUSH(&trial->events[index], pass->events[index].value);
}

static int compare_values(const void *one, const void *other)
{
    return (*(const int64_t *)one > *(const int64_t *)other) -
           (*(const int64_t *)one < *(const int64_t *)other);
}

// The mean of the middle half, since a clock can move in steps as long as the whole gap.
static int64_t take_typical(value_list *values)
{
    int64_t sum = 0, count = 0;
    if (values->count)
        qsort(values->items, values->count, sizeof *values->items, compare_values);
    for (size_t index = values->count / 4; index < values->count - values->count / 4;
         index++, count++)
        sum += values->items[index];
    VEC_FREE(values);
    return count ? (sum + count / 2) / count : 0;
}

struct calibration calibrate(bool stops, const cpu_set_t *cpus,
                             const struct counter_choice *counters)
{
    struct profile *scratch = profile_new();
    struct modules *modules = modules_new(scratch);
    struct region_set *regions =
        region_set_new(scratch, (const char *[]){stops ? "stop" : "stub"}, 1, false);
    struct trial trial = {.counters = counters ? counters->count : 0};
    struct probes *probes = probes_new(modules);
    struct native *native = native_attach(probes, &(struct native_plan){.regions = regions,
                                                                        .markers_only = true,
                                                                        .stops_only = stops,
                                                                        .reads_faults = true,
                                                                        .counters = counters,
                                                                        .on_pass = on_pass,
                                                                        .context = &trial});
    struct launch launch = {.path = "/proc/self/exe",
                            .argv = (char *[]){"luacpi", CALIBRATION_COMMAND, NULL},
                            .streams = {-1, -1, -1},
                            .cpus = cpus};
    struct outcome outcome;
    probes_run(probes, &launch, scratch, 0, &outcome);
    native_free(native);
    region_set_free(regions);
    modules_free(modules);
    profile_free(scratch);

    struct calibration calibration = {.clock = take_typical(&trial.clock)};
    for (size_t index = 0; index < trial.counters; index++)
        calibration.events[index] = take_typical(&trial.events[index]);
    return calibration;
}
