#include "sample/recorder.h"

#include <math.h>

#include "base/clock.h"
#include "sample/clock_rate.h"

// This many frames at each end of a stack are kept as they are. Between them each call site is
// kept once, which changes no total, and keeps deep recursion from adding its depth in rows.
enum { EXACT_FRAMES = 256 };

// Their own error is so large that a careful clock rate is not worth its time.
enum { FEW_SAMPLES = 20 };

// Stands for the caller of a truncated stack's last frame.
#define UNKNOWN_CALLER UINT64_MAX

row_id recorder_add_event(struct recorder *recorder, const char *name, bool precise, int frequency)
{
    text_id text = profile_add_text(recorder->profile, name);
    return PROFILE_ADD(recorder->profile, events, .weight = PROFILE_NIL, .run = recorder->run,
                       .name = text, .precise = precise, .frequency = frequency,
                       .clock_hz = PROFILE_NIL);
}

static row_id frame_row(struct recorder *recorder, uint64_t caller, const struct site *site)
{
    union map_value *slot = map_slot(&recorder->frames, caller, (uintptr_t)site);
    if (!slot->number) {
        bool truncated = caller == UNKNOWN_CALLER;
        row_id module = module_row(site->place.module);
        slot->number =
            PROFILE_ADD(recorder->profile, frames, .caller = truncated ? 0 : caller,
                        .module = module, .address = site->place.address, .truncated = truncated);
    }
    return slot->number;
}

static row_id stack_row(struct recorder *recorder, const call_stack *stack, bool complete)
{
    uint64_t frame = complete ? 0 : UNKNOWN_CALLER;
    recorder->stacks++;
    for (size_t index = stack->count; index-- > 0;) {
        struct site *site = stack->items[index].site;
        if (index >= EXACT_FRAMES && index + EXACT_FRAMES < stack->count) {
            if (site->last_stack == recorder->stacks)
                continue;
            site->last_stack = recorder->stacks;
        }
        frame = frame_row(recorder, frame, site);
    }
    return frame;
}

bool recorder_narrow(struct recorder *recorder, pid_t tid, int64_t ns, call_stack *stack,
                     bool complete)
{
    const struct sample_gate *gate = recorder->gate;
    if (gate)
        stack->count = gate->frames_to_keep(gate->context, tid, ns, stack, complete);
    return complete || gate;
}

row_id recorder_add_sample(struct recorder *recorder, row_id event, row_id thread,
                           const call_stack *stack, bool complete)
{
    row_id frame = stack_row(recorder, stack, complete);
    union map_value *slot = map_slot(&recorder->samples, (uint64_t)event << 32 | thread, frame);
    if (!slot->number)
        slot->number = PROFILE_ADD(recorder->profile, samples, .event = event, .thread = thread,
                                   .frame = frame);
    PROFILE_ROW(recorder->profile, samples, slot->number)->count++;
    return slot->number;
}

void recorder_scale(struct recorder *recorder, row_id event, double factor)
{
    VEC_EACH (sample, &recorder->profile->samples)
        if (sample->event == event)
            sample->weight = llround((double)sample->weight * factor);
}

void recorder_estimate_cycles(struct recorder *recorder, row_id event,
                              int64_t (*measure)(int frequency))
{
    int64_t count = 0;
    VEC_EACH (sample, &recorder->profile->samples)
        count += sample->event == event ? sample->count : 0;
    if (!count)
        return;
    struct event_row *row = PROFILE_ROW(recorder->profile, events, event);
    int64_t clock_hz = count < FEW_SAMPLES ? clock_rate_roughly() : measure((int)row->frequency);
    row->clock_hz = clock_hz;
    recorder_scale(recorder, event, (double)clock_hz / NS_PER_SECOND);
}

// Until now they have had their part in the corrections of the weights.
static void drop_samples_outside(struct profile *profile)
{
    size_t kept = 0;
    VEC_EACH (sample, &profile->samples)
        if (sample->frame)
            profile->samples.items[kept++] = *sample;
    profile->samples.count = kept;
}

void recorder_free(struct recorder *recorder)
{
    drop_samples_outside(recorder->profile);
    sites_free(&recorder->sites);
    map_free(&recorder->frames);
    map_free(&recorder->samples);
}
