#include "sample/perf_events.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "arch/sampling.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/proc_file.h"
#include "sample/clock_rate.h"

enum { PMU_TYPE_SHIFT = 32, ZERO_SKID = 2, TRIAL_CYCLES = 20000, TRIAL_STACK = 1024 };

// Whether a list such as "0-3,8" has the CPU.
static bool list_has(const char *list, int cpu)
{
    for (char *end = NULL;; list = end + 1) {
        long first = strtol(list, &end, 10);
        if (end == list)
            return false;
        long last = *end == '-' ? strtol(end + 1, &end, 10) : first;
        if (cpu >= first && cpu <= last)
            return true;
        if (*end != ',')
            return false;
    }
}

// On a processor with several kinds of core, the PMU of this CPU's kind. Otherwise 0.
static uint64_t hybrid_pmu(int cpu)
{
    uint64_t type = 0;
    glob_t lists = {0};
    if (glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &lists) == 0 && lists.gl_pathc > 1) {
        for (size_t index = 0; index < lists.gl_pathc; index++) {
            const char *path = lists.gl_pathv[index];
            struct proc_file file;
            if (proc_file_read(&file, "%s", path) && list_has(file.text, cpu) &&
                proc_file_read(&file, "%.*s/type", (int)(strrchr(path, '/') - path), path))
                type = strtoull(file.text, NULL, 10);
        }
    }
    globfree(&lists);
    return type;
}

int perf_open(const struct perf_event_attr *attributes, pid_t pid, int cpu)
{
    struct perf_event_attr plain = *attributes;
    bool generic = plain.type == PERF_TYPE_HARDWARE || plain.type == PERF_TYPE_HW_CACHE;
    uint64_t pmu = generic ? hybrid_pmu(cpu) : 0;
    if (pmu) {
        struct perf_event_attr directed = plain;
        directed.config |= pmu << PMU_TYPE_SHIFT;
        int descriptor = perf_event_open(&directed, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        if (descriptor >= 0)
            return descriptor;
        // Arm kernels before 6.6 refuse that, and find the PMU by the CPU.
    }
    return perf_event_open(&plain, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

void perf_ask_for_samples(struct perf_event_attr *attributes, uint32_t stack_size)
{
    // struct sample_record has to agree.
    attributes->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                              PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER |
                              PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = PERF_REGISTER_MASK;
    attributes->sample_stack_user = stack_size;
    attributes->sample_id_all = 1;
    attributes->use_clockid = 1;
    attributes->clockid = CLOCK_MONOTONIC;
}

static struct perf_event_attr user_event(uint32_t type, uint64_t config, uint64_t period)
{
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = type,
                                    .config = config,
                                    .sample_period = period,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
}

static struct perf_event_attr clock_event(int frequency)
{
    return user_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, NS_PER_SECOND / frequency);
}

struct perf_event_attr perf_instructions_event(void)
{
    return user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0);
}

// Some hypervisors offer counters that never move. A few tries allow for changing CPU meanwhile.
static bool really_counts(struct perf_event_attr attributes)
{
    perf_ask_for_samples(&attributes, TRIAL_STACK);
    attributes.inherit = 1;
    uint64_t count = 0;
    for (int trial = 0; trial < 3 && !count; trial++) {
        int descriptor = perf_open(&attributes, 0, sched_getcpu());
        if (descriptor < 0)
            return false;
        spend_cycles(TRIAL_CYCLES);
        if (read(descriptor, &count, sizeof count) != sizeof count)
            count = 0;
        close(descriptor);
    }
    return count > 0;
}

struct named_event perf_cycles_event(int frequency)
{
    // The kernel cannot vary the period of an inherited event. Varying it from run to run at least
    // keeps repeated runs from falling in step with the same loop.
    frequency -= (int)(now_ns() / NS_PER_US % (frequency / 20 + 1));
    // A fixed period: the kernel's own search for one starts each thread with a flood of samples.
    uint64_t period = clock_rate_roughly() / frequency | 1;
    struct perf_event_attr cycles =
        user_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, period);
    cycles.pinned = 1; // further events take turns on the other counters
    static const int precisions[] = {ZERO_SKID + 1, ZERO_SKID, 0};
    for (size_t index = 0; index < COUNT_OF(precisions); index++) {
        cycles.precise_ip = precisions[index];
        if (really_counts(cycles))
            return (struct named_event){"cycles", cycles};
    }
    return (struct named_event){"cpu-clock", clock_event(frequency)};
}

int perf_event_refusal(const struct perf_event_attr *attributes)
{
    struct perf_event_attr idle = *attributes;
    idle.disabled = 1;
    int error = 0;
    // An event may exist on one kind of core only, and the kinds are numbered one after the other.
    const int cpus[] = {sched_getcpu(), 0, get_nprocs() - 1};
    for (size_t index = 0; index < COUNT_OF(cpus); index++) {
        int descriptor = perf_open(&idle, 0, cpus[index]);
        if (descriptor >= 0)
            return close(descriptor), 0;
        error = error ? error : errno;
    }
    return error;
}

int perf_clock_refusal(void)
{
    struct perf_event_attr clock = clock_event(1);
    perf_ask_for_samples(&clock, TRIAL_STACK);
    int descriptor = perf_open(&clock, 0, sched_getcpu());
    if (descriptor < 0)
        return errno;
    size_t size = 2 * (size_t)getpagesize();
    void *ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (ring == MAP_FAILED)
        return ENOMEM;
    munmap(ring, size);
    return 0;
}

static long kernel_setting(const char *name, long fallback)
{
    struct proc_file file;
    return proc_file_read(&file, "/proc/sys/kernel/%s", name) ? strtol(file.text, NULL, 10)
                                                              : fallback;
}

const char *perf_refusal_advice(int error)
{
    static char advice[256];
    long paranoia = kernel_setting("perf_event_paranoid", 0);
    if ((error == EACCES || error == EPERM) && paranoia > 2)
        snprintf(advice, sizeof advice,
                 "kernel.perf_event_paranoid is %ld; `sysctl kernel.perf_event_paranoid=2` "
                 "allows perf_event_open",
                 paranoia);
    else if (error == ENOMEM)
        snprintf(advice, sizeof advice,
                 "perf_event has no locked memory left; raise `ulimit -l` or "
                 "kernel.perf_event_mlock_kb");
    else if (error == EMFILE)
        snprintf(advice, sizeof advice, "perf_event needs more descriptors; raise `ulimit -n`");
    else
        snprintf(advice, sizeof advice,
                 "perf_event_open is refused (%s); in a container, `--cap-add PERFMON` allows it",
                 strerror(error));
    return advice;
}

int perf_frequency_limit(void)
{
    return (int)kernel_setting("perf_event_max_sample_rate", INT_MAX);
}
