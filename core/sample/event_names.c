#include "sample/event_names.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/text.h"
#include "sample/perf_events.h"
#include "sample/sample.h"

static void start_libpfm(void)
{
    pfm_err_t error = pfm_initialize(); // does nothing the second time
    if (error != PFM_SUCCESS)
        fail("libpfm4 cannot name this machine's events: %s", pfm_strerror(error));
}

static pfm_err_t encode(const char *name, struct perf_event_attr *attributes)
{
    *attributes = (struct perf_event_attr){.size = sizeof *attributes};
    pfm_perf_encode_arg_t request = {.attr = attributes, .size = sizeof request};
    return pfm_get_os_event_encoding(name, PFM_PLM3, PFM_OS_PERF_EVENT_EXT, &request);
}

struct perf_event_attr event_encode(const char *name)
{
    start_libpfm();
    struct perf_event_attr attributes;
    pfm_err_t error = encode(name, &attributes);
    if (error != PFM_SUCCESS)
        fail("unknown event '%s' (%s); `luacpi list events` shows the names", name,
             pfm_strerror(error));
    return attributes;
}

// Returns whether the machine grants the event, in which case it is printed.
static bool list_event(FILE *stream, const char *name, const char *description)
{
    struct perf_event_attr attributes;
    // Tracepoints fire in the kernel, and trying each of them would take a minute.
    if (encode(name, &attributes) != PFM_SUCCESS || attributes.type == PERF_TYPE_TRACEPOINT ||
        perf_event_refusal(&attributes))
        return false;
    fprintf(stream, "%-44s %s\n", name, description ? description : "");
    return true;
}

static size_t list_event_and_masks(FILE *stream, const pfm_pmu_info_t *unit, int index)
{
    pfm_event_info_t event = {.size = sizeof event};
    if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
        return 0;
    // The kernel's generic events have aliases, which are the names that perf uses.
    bool generic = unit->type == PFM_PMU_TYPE_OS_GENERIC;
    if (generic && starts_with(event.name, "PERF_COUNT_"))
        return 0;
    char *name =
        generic ? format_text("%s", event.name) : format_text("%s::%s", unit->name, event.name);
    for (char *letter = name; generic && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    size_t listed = list_event(stream, name, event.desc);
    for (int number = 0; number < event.nattrs; number++) {
        pfm_event_attr_info_t mask = {.size = sizeof mask};
        if (pfm_get_event_attr_info(index, number, PFM_OS_PERF_EVENT, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        char *full_name = format_text("%s:%s", name, mask.name);
        listed += list_event(stream, full_name, mask.desc);
        free(full_name);
    }
    free(name);
    return listed;
}

void sample_list_events(FILE *stream)
{
    start_libpfm();
    size_t listed = 0;
    for (pfm_pmu_t number = PFM_PMU_NONE; number < PFM_PMU_MAX; number++) {
        pfm_pmu_info_t unit = {.size = sizeof unit};
        if (pfm_get_pmu_info(number, &unit) != PFM_SUCCESS || !unit.is_present)
            continue;
        for (int index = unit.first_event; index != -1; index = pfm_get_event_next(index))
            listed += list_event_and_masks(stream, &unit, index);
    }
    if (!listed)
        note("this machine grants no events: %s", perf_refusal_advice(perf_clock_refusal()));
}
