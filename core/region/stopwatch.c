// Runs in the program, and in the tracer.
#include "region/stopwatch.h"

#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/hash.h"

enum { SMALLEST_PAGE = 4096, FIRST_PASSES = 16 };

STUB_INLINE struct heap_thread_state *heap_of(struct stopwatch *watch)
{
    return watch->heap_offset ? (void *)((char *)watch + watch->heap_offset) : NULL;
}

STUB void stopwatch_open(struct stopwatch *watch, row_id region, const struct reading *now)
{
    struct region_watch *own = &watch->regions[region - 1];
    own->nesting.open = true;
    own->start = *now;
    own->passes++;
    if (!watch->open_regions++)
        atomic_store_explicit(&watch->inside_since, now->clock, memory_order_release);
    if (watch->narrows_heap)
        heap_of(watch)->outside = false;
}

STUB void stopwatch_close(struct stopwatch *watch, row_id region, const struct reading *now,
                          bool ended)
{
    struct region_watch *own = &watch->regions[region - 1];
    uint64_t written = atomic_load_explicit(&watch->written, memory_order_relaxed);
    struct lap *lap = &watch->laps[written % LAP_RING];
    lap->region = region;
    lap->ended = ended;
    lap->number = own->passes - 1;
    lap->start = own->start;
    lap->end = *now;
    atomic_store_explicit(&watch->written, written + 1, memory_order_release);
    own->nesting.open = false;
    if (!--watch->open_regions)
        atomic_store_explicit(&watch->inside_since, 0, memory_order_release);
    if (watch->narrows_heap)
        heap_of(watch)->outside = !watch->open_regions;
}

STUB void stopwatch_mark(struct stopwatch *watch, uint64_t argument, uint32_t sp,
                         const struct reading *now)
{
    row_id region = (uint32_t)argument >> 1;
    bool begins = argument & 1;
    struct nesting *nesting = &watch->regions[region - 1].nesting;
    bool was_open = nesting->open;
    if (!(begins ? nesting_begin(nesting, sp, argument >> 32) : nesting_end(nesting, sp)))
        return;
    if (was_open)
        stopwatch_close(watch, region, now, !begins);
    if (begins)
        stopwatch_open(watch, region, now);
}

// So that no page fault of ours is taken for the program's.
STUB_INLINE void warm_up(struct stopwatch *watch)
{
    for (uint64_t offset = sizeof *watch; offset > SMALLEST_PAGE; offset -= SMALLEST_PAGE) {
        volatile char *byte = (char *)watch + offset - 1;
        *byte = *byte;
    }
    watch->warm = true;
}

// The kernel need not be asked if there has been no time for a fault since the last marker.
STUB_INLINE uint64_t read_faults(struct stopwatch *watch, uint64_t time)
{
    bool unchanged =
        (int64_t)(time - watch->faults_time) < watch->quickest_fault && !watch->of_all_threads;
    watch->faults_time = time;
    if (unchanged)
        return watch->faults;
    struct rusage usage;
    long who = watch->of_all_threads ? RUSAGE_SELF : RUSAGE_THREAD;
    if (!watch->reads_faults || stub_syscall(SYS_getrusage, who, (long)&usage) != 0)
        return watch->faults = FAULTS_UNKNOWN;
    return watch->faults =
               usage.ru_minflt + usage.ru_majflt; // NOLINT(*UndefinedBinaryOperatorResult)
}

// A signal handler's markers are passed over if it has interrupted this.
STUB void stopwatch_at_marker(void *memory, struct stub_frame *frame, uint64_t argument)
{
    uint64_t clock = stub_clock_in_order();
    struct stopwatch *watch = memory;
    if (watch->busy)
        return;
    watch->busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (!watch->warm)
        warm_up(watch);
    if (watch->written - watch->read >= LAP_RING - 1)
        stub_ask(memory);
    uint64_t time = clock - watch->stolen;
    struct reading now = {clock, time, read_faults(watch, time), {0}};
    if (heap_of(watch))
        now.heap = heap_of(watch)->figures;
    stopwatch_mark(watch, argument, frame->sp, &now);
    atomic_signal_fence(memory_order_seq_cst);
    watch->busy = false;
    watch->stolen += watch->gap + (stub_clock_in_order() - clock);
}

// The passes are picked by a hash, so as not to fall in step with the program.
STUB void stopwatch_at_entry(void *memory, struct stub_frame *frame, uint64_t argument)
{
    struct stopwatch *watch = memory;
    uint64_t clock = watch->open_regions ? stub_clock_in_order() : 0;
    struct region_watch *own = &watch->regions[argument - 1];
    if (!own->nesting.open && own->stride) {
        uint64_t hash = own->passes * GOLDEN_RATIO >> 32;
        frame->stops = own->passes < FIRST_PASSES || hash * own->stride >> 32 == 0;
        own->passes += !frame->stops;
    }
    if (clock)
        watch->stolen += watch->gap + (stub_clock_in_order() - clock);
}
