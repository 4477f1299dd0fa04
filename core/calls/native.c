// A run at full speed. A stub at each entry lets the calls go by that are not sampled. One that is
// stops to have its features read, and then runs in a wrapper that reads the clock. Where that
// cannot be, the tracer's own clock serves, at breakpoints.
#include <string.h>
#include <sys/param.h>

#include "arch/emit.h"
#include "base/proc_file.h"
#include "calls/locks.h"
#include "calls/watched.h"
#include "heap/heap.h"
#include "probe/stop_cost.h"
#include "probe/stub_clock.h"

enum { WRAPPED_RESOLUTION_NS = 40, MOST_STACK_BYTES = 4096 };

struct native_entry {
    struct hook hook;
    struct entry *entry;
    bool is_redirected;
};

struct open_call {
    struct sampled_call *call;
    struct watched *watched;
    int64_t before[METRIC_COUNT];
};

struct native_thread {
    struct call_memory *memory; // its stubs', or else our own
    bool has_stubs;
    struct map open;           // calls in wrappers, by serial
    struct open_call *waiting; // while the cost of a stop is measured
    uint64_t resumed_at, waiting_sp;
};

struct empty_functions {
    remote_address redirected, wrapped;
};

struct native_run {
    struct calls *calls;
    struct probe_client client;
    struct map hooks; // by entry
    struct pool pool;
    uint64_t serial;
    struct instant start;
    struct stop_cost stop_cost;
    bool misses_locks;
    struct heap *heap; // or NULL
};

static struct native_thread *native_of(struct native_run *run, struct thread *thread)
{
    void **slot = probe_thread_data(&run->client, thread);
    if (!*slot) {
        struct native_thread *native = *slot = NEW(struct native_thread);
        native->memory = probe_memory(&run->client, thread);
        native->has_stubs = native->memory;
        native->memory = native->memory ? native->memory : NEW(struct call_memory);
    }
    return *slot;
}

static int64_t ns_in(const struct native_run *run, int64_t ticks)
{
    return (int64_t)((double)ticks * ns_per_tick(run->start, instant_now()));
}

static void read_faults(struct thread *thread, int64_t totals[METRIC_COUNT])
{
    struct proc_stat stat;
    if (!proc_stat_read(&stat, thread->process->pid, thread->tid))
        return;
    totals[METRIC_MINOR_FAULTS] = stat.minor_faults;
    totals[METRIC_MAJOR_FAULTS] = stat.major_faults;
}

// The thread's running totals when it stopped, with times in ticks.
static void read_totals(struct native_run *run, struct thread *thread, int64_t totals[METRIC_COUNT])
{
    const struct native_thread *native = native_of(run, thread);
    struct call_clocks clocks = call_clocks_at(native->memory, native->memory->stopped_at);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        totals[metric] = PROFILE_NIL;
    totals[METRIC_TIME] = (int64_t)clocks.elapsed;
    if (native->has_stubs && !run->misses_locks) {
        totals[METRIC_LOCK_WAIT] = (int64_t)clocks.lock_wait;
        totals[METRIC_LOCK_HOLD] = (int64_t)clocks.lock_hold;
    }
    const struct heap_thread_state *heap =
        run->heap && heap_is_measured(run->heap) ? heap_thread_state(run->heap, thread) : NULL;
    if (heap)
        totals[METRIC_ALLOCATED_BYTES] = (int64_t)heap->figures.allocated_bytes;
    if (run->calls->metrics & FAULT_METRICS)
        read_faults(thread, totals);
}

// `thread` is NULL for a call that did not return.
static void close_call(struct native_run *run, struct thread *thread, struct open_call *open)
{
    int64_t after[METRIC_COUNT];
    if (thread)
        read_totals(run, thread, after);
    for (enum metric metric = 0; thread && metric < METRIC_COUNT; metric++) {
        if (!(run->calls->metrics & 1U << metric) || after[metric] == PROFILE_NIL ||
            open->before[metric] == PROFILE_NIL)
            continue;
        int64_t cost = MAX(0, after[metric] - open->before[metric]);
        open->call->costs[metric] = 1U << metric & TIME_METRICS ? ns_in(run, cost) : cost;
    }
    sample_close_call(open->call, thread);
    free(open);
}

static void note_resolution(struct native_run *run, struct watched *watched, int64_t ns)
{
    if (run->calls->metrics & TIME_METRICS)
        watched->resolution_ns = MAX(watched->resolution_ns, ns);
}

// The thread's clock stops when the thread did, as near as the tracer can tell.
static void stop_clock(struct native_run *run, struct call_memory *memory, uint64_t now)
{
    memory->stopped_at = now - run->stop_cost.typical;
}

static void restart_clock(struct call_memory *memory)
{
    memory->stolen += emit_clock() - memory->stopped_at;
}

static void on_return(struct hook *hook, struct thread *thread, void *call, bool returned)
{
    struct native_run *run = hook->context;
    struct call_memory *memory = native_of(run, thread)->memory;
    stop_clock(run, memory, emit_clock());
    close_call(run, returned ? thread : NULL, call);
    if (returned)
        restart_clock(memory);
}

static void on_ask(void *context, struct thread *thread)
{
    struct native_thread *native = native_of(context, thread);
    union map_value *open = map_slot(&native->open, native->memory->serial, 0);
    if (open->pointer) // a child of fork returns from its parent's calls
        close_call(context, thread, open->pointer);
    open->pointer = NULL;
}

static void give_empty_functions(struct native_run *run, struct thread *thread,
                                 struct call_memory *memory)
{
    void **slot = probe_space_data(&run->client, thread);
    if (!*slot) {
        struct empty_functions *made = *slot = POOL_NEW(&run->pool, struct empty_functions);
        made->redirected =
            probe_empty_function(&run->client, thread, call_count_down, NULL, NO_ENTRY);
        made->wrapped = probe_empty_function(&run->client, thread, call_begin, call_end, true);
    }
    const struct empty_functions *empty = *slot;
    memory->redirected = empty->redirected;
    memory->wrapped = empty->wrapped;
}

static bool wrap_call(struct native_run *run, struct thread *thread, const struct entry *entry,
                      struct open_call *open)
{
    struct native_thread *native = native_of(run, thread);
    int64_t stack_bytes = entry->inputs->stack_bytes;
    uint8_t last;
    if (stack_bytes < 0 || stack_bytes > MOST_STACK_BYTES ||
        !thread_read(thread, probe_frame(thread).sp + roundup(stack_bytes + 1, 16), &last, 1) ||
        !probe_wrap_call(&run->client, thread, call_begin, call_end, stack_bytes))
        return false;
    if (!native->memory->wrapped)
        give_empty_functions(run, thread, native->memory);
    native->memory->serial = open ? ++run->serial : 0;
    if (open)
        map_slot(&native->open, run->serial, 0)->pointer = open;
    note_resolution(run, entry->watched, WRAPPED_RESOLUTION_NS);
    return true;
}

// The thread has come straight back from its last stop.
static void await_return(struct native_run *run, struct thread *thread, struct hook *hook,
                         uint64_t now)
{
    struct native_thread *native = native_of(run, thread);
    stop_cost_add(&run->stop_cost, now - native->resumed_at);
    native->waiting->watched->resolution_ns = 0;
    note_resolution(run, native->waiting->watched, ns_in(run, (int64_t)run->stop_cost.typical) / 2);
    probe_await_return(thread, hook, native->waiting);
    native->waiting = NULL;
    restart_clock(native->memory);
}

static void on_entry(struct hook *hook, struct thread *thread)
{
    uint64_t now = emit_clock();
    struct native_run *run = hook->context;
    const struct native_entry *own = (struct native_entry *)hook;
    struct native_thread *native = native_of(run, thread);
    struct call_memory *memory = native->memory;
    if (native->waiting && native->waiting_sp == registers_sp(thread_registers(thread)))
        return await_return(run, thread, hook, now);
    if (native->waiting) // a signal handler has come between
        close_call(run, NULL, native->waiting);
    native->waiting = NULL;
    uint64_t *passes = &memory->passes[own->entry->index];
    if (!own->is_redirected) {
        stop_clock(run, memory, now);
        if (*passes) {
            --*passes;
            return restart_clock(memory);
        }
    }
    const struct image *image = probe_image_at(thread, registers_pc(thread_registers(thread)));
    struct sampled_call *call =
        calls_offer(run->calls, own->entry, thread, image ? image->bias : 0, passes);
    struct open_call *open = call ? NEW(struct open_call) : NULL;
    if (open) {
        *open = (struct open_call){.call = call, .watched = own->entry->watched};
        read_totals(run, thread, open->before);
    }
    // A wrapper's own use of the stack could count as a fault.
    if (own->is_redirected && run->calls->metrics & TIME_METRICS &&
        wrap_call(run, thread, own->entry, open))
        return;
    if (!open)
        return restart_clock(memory);
    native->waiting = open;
    native->waiting_sp = registers_sp(thread_registers(thread));
    probe_hit_again(thread);
    native->resumed_at = emit_clock();
}

static struct hook *hook_for(struct native_run *run, struct entry *entry, bool is_redirected)
{
    union map_value *slot = map_slot(&run->hooks, entry->index, is_redirected);
    if (!slot->pointer) {
        struct native_entry *own = slot->pointer = POOL_NEW(&run->pool, struct native_entry);
        *own = (struct native_entry){{on_entry, on_return, run}, entry, is_redirected};
    }
    return slot->pointer;
}

static void watch_locks(struct native_run *run, struct thread *thread, const struct image *image)
{
    char *missed = locks_wrap(&run->client, thread, image);
    if (!missed)
        return;
    char *text = format_text("locks were not timed, because %s could not be wrapped", missed);
    profile_add_note(run->calls->profile, "not measured", text);
    run->misses_locks = true;
    free(text);
    free(missed);
}

static void on_load(void *context, struct thread *thread, const struct image *image)
{
    struct native_run *run = context;
    if (run->calls->metrics & LOCK_METRICS && !run->misses_locks)
        watch_locks(run, thread, image);
    VEC_EACH (function, calls_choose(run->calls, image->module)) {
        struct place place = {image->module, function->address};
        struct entry *entry = calls_entry_at(run->calls, place);
        bool is_probed = !function->indirect &&
                         probe_redirect(&run->client, thread, image->bias + function->address,
                                        call_count_down, entry->index, hook_for(run, entry, true));
        if (!is_probed && !function_loops_to_entry(place))
            is_probed = probe_add_function(thread, image, function, hook_for(run, entry, false));
        entry->watched->is_missed |= !is_probed;
    }
}

static void on_event(void *context, const struct event *event)
{
    struct native_run *run = context;
    struct native_thread *native =
        event->kind == EVENT_GONE ? *probe_thread_data(&run->client, event->thread) : NULL;
    if (!native)
        return;
    MAP_EACH (open, &native->open)
        close_call(run, NULL, open->value.pointer);
    if (native->waiting)
        close_call(run, NULL, native->waiting);
    VEC_EACH (entry, &run->calls->entries)
        calls_return_passes(run->calls, *entry, event->thread->row,
                            native->memory->passes[(*entry)->index]);
    if (!native->has_stubs)
        free(native->memory);
    map_free(&native->open);
    free(native);
}

void calls_run_natively(struct calls *calls, unsigned metrics, const struct launch *launch,
                        row_id run_row, struct outcome *outcome)
{
    struct native_run run = {calls, .start = instant_now()};
    run.client = (struct probe_client){.context = &run,
                                       .loaded = on_load,
                                       .event = on_event,
                                       .asked = on_ask,
                                       .memory_size = sizeof(struct call_memory),
                                       .wraps = true};
    struct probes *probes = probes_new(calls->modules);
    if (metrics & METRIC_BIT(ALLOCATED_BYTES))
        run.heap = heap_attach(probes, calls->modules, NULL, run_row);
    probes_add_client(probes, &run.client);
    calls_begin_run(calls, run_row, metrics);
    probes_run(probes, launch, calls->profile, run_row, outcome);
    if (run.heap)
        heap_finish(run.heap);
    calls_end_run(calls);
    pool_free(&run.pool);
    map_free(&run.hooks);
}
