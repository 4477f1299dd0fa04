// luacpi doctor. Every answer comes from trying.
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/uio.h>
#include <unistd.h>

#include "cli/options.h"
#include "sample/perf_events.h"
#include "tracee/permission.h"

struct findings {
    const char *ptrace_refusal;
    int perf_error;
    bool has_cycle_counter;
    struct count_status by_inline, by_breakpoint;
};

// Starts a program under an engine, and ends it before its first instruction.
static void try_engine(enum engine_choice engine, struct count_status *status)
{
    struct launch launch = {
        .path = "/proc/self/exe", .argv = (char *[]){"luacpi", NULL}, .streams = {-1, -1, -1}};
    struct count_options options = {.engine = engine, .trial = true, .status = status};
    struct profile *profile = profile_new();
    struct modules *modules = modules_new(profile);
    struct outcome outcome;
    count_program(&launch, &options, modules, profile, PROFILE_ADD(profile, runs, .source = 0),
                  &outcome);
    modules_free(modules);
    profile_free(profile);
}

static void examine(struct findings *found)
{
    enum { ANY_FREQUENCY = 1000 };
    require_own_proc();
    found->ptrace_refusal = ptrace_refusal();
    found->perf_error = perf_clock_refusal();
    found->has_cycle_counter =
        !found->perf_error &&
        perf_cycles_event(ANY_FREQUENCY).attributes.type == PERF_TYPE_HARDWARE;
    if (!found->ptrace_refusal) {
        try_engine(ENGINE_INLINE, &found->by_inline);
        try_engine(ENGINE_BREAKPOINT, &found->by_breakpoint);
    }
}

static bool can_change_personality(void)
{
    int own = personality(~0U);
    return own >= 0 && personality(own | ADDR_NO_RANDOMIZE) >= 0 && personality(own) >= 0;
}

static bool can_map_writable_code(void)
{
    void *page =
        mmap(NULL, 1, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return page != MAP_FAILED && munmap(page, 1) == 0;
}

static bool can_read_process(void)
{
    char byte = 0;
    struct iovec place = {&byte, 1};
    return process_vm_readv(getpid(), &place, 1, &place, 1, 0) == 1;
}

static bool can_make_memory_file(void)
{
    int descriptor = memfd_create("luacpi", MFD_CLOEXEC);
    return descriptor >= 0 && close(descriptor) == 0;
}

static void print_row(const char *facility, const char *verdict, const char *otherwise)
{
    printf("%-31s %-8s %s\n", facility, verdict, otherwise);
}

static const char *verdict(bool allowed)
{
    return allowed ? "allowed" : "refused";
}

static void print_table(const struct findings *found)
{
    bool traces = !found->ptrace_refusal;
    print_row("Facility", "Here", "Without it");
    print_row("hardware cycle counter",
              found->perf_error          ? "unknown"
              : found->has_cycle_counter ? "allowed"
                                         : "absent",
              "cycles are estimated from CPU time");
    print_row("perf_event_open", verdict(!found->perf_error), "the ptrace sampler");
    print_row("personality", verdict(can_change_personality()), "no loss");
    print_row("writable-and-executable memory", verdict(can_map_writable_code()), "no loss");
    print_row("process_vm_readv", verdict(can_read_process()), "no loss");
    print_row("memfd_create", verdict(can_make_memory_file()), "System V shared memory");
    print_row("shared executable memory", traces ? verdict(!found->by_inline.refusal) : "unknown",
              "the breakpoint engine, very slow");
    print_row("writing to the program's code",
              traces ? verdict(!found->by_breakpoint.refusal) : "unknown",
              "the step engine, slower still");
    print_row("ptrace", verdict(traces), "samples alone, given perf_event_open");
}

static void print_choice(const struct findings *found)
{
    const char *engine = found->by_inline.slow_engine;
    const char *sampler = found->perf_error ? "ptrace" : "perf";
    if (!found->ptrace_refusal)
        printf("luacpi will use the %s engine and the %s sampler.\n", engine ? engine : "inline",
               sampler);
    else if (!found->perf_error)
        puts("luacpi will take samples alone, without counts or CPI.");
    else
        puts("luacpi cannot record here. It can still report on saved profiles.");
}

static void print_advice(const struct findings *found)
{
    if (found->ptrace_refusal)
        printf("\nFor counts: %s.\n", found->ptrace_refusal);
    if (found->by_inline.refusal)
        printf(
            "\nFor fast counts: this machine refuses %s. The inline engine needs memfd_create "
            "or shmget, mmap with PROT_EXEC and MAP_SHARED, mremap, and room under `ulimit -v`.\n",
            found->by_inline.refusal);
    if (found->perf_error)
        printf("\nFor the perf sampler: %s.\n", perf_refusal_advice(found->perf_error));
    else if (!found->has_cycle_counter)
        puts("\nFor counted cycles: in a virtual machine, turn on the hypervisor's virtual PMU.");
}

static int doctor(char **words)
{
    if (words[0] && !asks_for_help(words[0]))
        fail("`luacpi doctor` takes no arguments, but was given '%s'.", words[0]);
    if (words[0]) {
        command_print_help(&command_doctor);
        return EXIT_SUCCESS;
    }
    struct findings found = {0};
    examine(&found);
    print_table(&found);
    putchar('\n');
    print_choice(&found);
    print_advice(&found);
    return EXIT_SUCCESS;
}

const struct command command_doctor = {
    .name = "doctor",
    .synopsis = "",
    .summary = "say what this machine permits, what luacpi will use, and how to get more",
    .details = "Tries each facility that luacpi can use, and says which engine and sampler it\n"
               "will choose here and how to get better ones.",
    .perform = doctor,
};
