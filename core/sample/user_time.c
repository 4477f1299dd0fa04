// The kernel splits a thread's CPU time into user and system time by sampling at its own tick, and
// rounds both down. Its figure therefore only bounds ours, by more the longer the thread ran.
#include "sample/user_time.h"

#include <math.h>

#include "base/clock.h"

enum { KERNEL_TICK_NS = 4 * NS_PER_MS }; // the usual one

void thread_samples_add(struct thread_samples *samples, struct profile *profile, row_id row,
                        int64_t ns, bool doubtful)
{
    struct sample_row *sample = PROFILE_ROW(profile, samples, row);
    if (sample->count == 1)
        VEC_PUSH(&samples->rows, row);
    sample->weight += ns;
    if (doubtful)
        map_slot(&samples->doubtful_ns, row, 0)->number += ns;
}

struct bounds {
    double low, high, error;
};

static struct bounds user_time_bounds(const struct thread_times *times)
{
    double step = (double)thread_times_step_ns();
    double user = (double)times->user_ns;
    double system = (double)times->system_ns;
    struct bounds bounds = {.low = user, .high = user + step};
    if (times->run_ns >= times->user_ns + times->system_ns) {
        bounds.low = fmax(bounds.low, (double)times->run_ns - system - step);
        bounds.high = fmin(bounds.high, (double)times->run_ns - system);
    }
    // Twice the standard deviation of a binomial count of ticks.
    bounds.error =
        2 * sqrt(KERNEL_TICK_NS * (user + step) * (system + step) / (user + system + step));
    return bounds;
}

void thread_samples_settle(struct thread_samples *samples, struct profile *profile,
                           const struct thread_times *times)
{
    double total = 0;
    double doubtful = 0;
    VEC_EACH (row, &samples->rows) {
        total += (double)PROFILE_ROW(profile, samples, *row)->weight;
        doubtful += (double)map_get(&samples->doubtful_ns, *row, 0).number;
    }
    // An excess comes out of the doubtful samples first, so that faults cost honest code nothing.
    struct bounds user = user_time_bounds(times);
    double unplaced = (double)samples->unplaced_ns;
    double dropped = fmin(doubtful, fmax(total + unplaced - user.high, 0));
    double left = total - dropped;
    double held = fmin(fmax(left + unplaced, user.low - user.error), user.high + user.error);
    VEC_EACH (row, &samples->rows) {
        struct sample_row *sample = PROFILE_ROW(profile, samples, *row);
        double weight = (double)sample->weight;
        if (dropped > 0)
            weight -= (double)map_get(&samples->doubtful_ns, *row, 0).number * dropped / doubtful;
        sample->weight = left > 0 ? llround(weight * held / left) : 0;
    }
    VEC_FREE(&samples->rows);
    map_free(&samples->doubtful_ns);
}
