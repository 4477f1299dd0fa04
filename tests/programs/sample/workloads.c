// workloads NAME [ARGUMENT]...: programs in which it is known where the cycles go.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

enum { UNIT = 200000000, SLICES = 400 }; // cycles

static char **arguments;

// One of SLICES parts of UNIT. They are uneven, so as not to fall in step with a sampler.
static uint64_t part(int slice)
{
    return (uint64_t)UNIT / SLICES * (slice * 73 % SLICES * 2 + 1) / SLICES;
}

FUNCTION void light(uint64_t cycles)
{
    spin(cycles);
}

FUNCTION void heavy(uint64_t cycles)
{
    spin(3 * cycles);
}

static void run_shares(void)
{
    for (int slice = 0; slice < SLICES; slice++) {
        light(part(slice));
        heavy(part(slice));
    }
}

static void run_heavy(void)
{
    heavy(UNIT);
}

FUNCTION void *in_thread(void *name)
{
    prctl(PR_SET_NAME, name);
    if (strcmp(name, "light") == 0)
        light(UNIT);
    else if (strcmp(name, "heavy") == 0)
        heavy(UNIT);
    else
        usleep(200000);
    return NULL;
}

static void run_threads(void)
{
    static char *const names[] = {"light", "heavy", "asleep"};
    pthread_t threads[3];
    for (int index = 0; index < 3; index++)
        pthread_create(&threads[index], NULL, in_thread, names[index]);
    for (int index = 0; index < 3; index++)
        pthread_join(threads[index], NULL);
}

static void *execute_heavy(void *unused)
{
    execl("/proc/self/exe", "workloads", "heavy", NULL);
    return unused;
}

// One child only forks. The other executes a program, from its second thread.
static void run_children(void)
{
    if (fork() == 0) {
        light(UNIT);
        _exit(0);
    }
    if (fork() == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, execute_heavy, NULL);
        pause();
    }
    while (wait(NULL) > 0) {
    }
}

static void run_plugins(void)
{
    for (int index = 0; arguments[index]; index++) {
        void *plugin = dlopen(arguments[index], RTLD_NOW);
        void (*work)(uint64_t) = dlsym(plugin, "plugin_work");
        work((uint64_t)UNIT * (2 * index + 1));
        dlclose(plugin);
    }
}

enum { FAULTING_SIZE = 2 << 20, PAGE = 4096 };

FUNCTION void touch_pages(volatile char *memory)
{
    for (size_t offset = 0; offset < FAULTING_SIZE; offset += PAGE)
        memory[offset] = 1;
}

// Most of the time goes to the kernel.
static void run_faults(void)
{
    char *memory =
        mmap(NULL, FAULTING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, FAULTING_SIZE, MADV_NOHUGEPAGE);
    for (int slice = 0; slice < SLICES; slice++) {
        touch_pages(memory);
        madvise(memory, FAULTING_SIZE, MADV_DONTNEED);
        light(2 * part(slice));
    }
}

// Short bursts of work between naps.
static void run_naps(void)
{
    for (int slice = 0; slice < SLICES; slice++) {
        light(2 * part(slice));
        usleep(500);
    }
}

FUNCTION int compare(const void *left, const void *right)
{
    light(UNIT / SLICES);
    return *(const int *)left - *(const int *)right;
}

static void run_qsort(void)
{
    int numbers[128];
    for (int index = 0; index < 128; index++)
        numbers[index] = index * 37 % 128;
    qsort(numbers, 128, sizeof *numbers, compare);
}

FUNCTION void handler(int number)
{
    (void)number;
    light(UNIT);
}

// Once on the thread's own stack and once on another.
static void run_signal(void)
{
    static char other[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other, .ss_size = sizeof other}, NULL);
    for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
        raise(SIGUSR1);
    }
}

// Spends its time in a PLT stub, libc and the vDSO.
static void run_clock(void)
{
    struct timespec time;
    for (int call = 0; call < UNIT / 50; call++)
        clock_gettime(CLOCK_MONOTONIC, &time);
}

FUNCTION void descend(long depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        descend(depth - 1);
    else
        heavy(UNIT / 10);
    HIDE(depth);
}

static void run_recursion(void)
{
    for (int round = 0; round < 10; round++)
        descend(strtol(arguments[0], NULL, 10) + round);
}

// Leaves behind a process that creates the named file once the second one exists.
static void run_daemon(void)
{
    if (fork() != 0)
        return light(UNIT);
    setsid();
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    for (int look = 0; look < 3000 && access(arguments[1], F_OK) != 0; look++)
        usleep(10000);
    fclose(fopen(arguments[0], "w"));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {
        {"shares", run_shares},     {"heavy", run_heavy},         {"threads", run_threads},
        {"children", run_children}, {"plugins", run_plugins},     {"faults", run_faults},
        {"naps", run_naps},         {"qsort", run_qsort},         {"signal", run_signal},
        {"clock", run_clock},       {"recursion", run_recursion}, {"daemon", run_daemon},
    };
    arguments = argv + 2;
    for (size_t index = 0; argc > 1 && index < sizeof workloads / sizeof *workloads; index++) {
        if (strcmp(argv[1], workloads[index].name) == 0) {
            workloads[index].run();
            return 0;
        }
    }
    return 2;
}
