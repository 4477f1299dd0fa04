// Programs whose work does or does not depend on time or on an earlier run. The argument names the
// function to run after `steady`, which always does the same work.
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

enum { CHUNK = 100000, CHUNKS = 300, WAIT_US = 150000 };

static volatile uint64_t sink;
static volatile sig_atomic_t ready;
static atomic_int lock = 1;

#define SQUARE(rounds)                                                                             \
    uint64_t value = sink;                                                                         \
    for (long left = rounds; left > 0; left--)                                                     \
        value = value * value + 3;                                                                 \
    sink = value

SEPARATE static void steady(void)
{
    SQUARE(CHUNK * CHUNKS / 2);
}

SEPARATE static void chunk(void)
{
    SQUARE(CHUNK);
}

SEPARATE static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

SEPARATE static void until_deadline(void)
{
    for (double end = now_us() + WAIT_US; now_us() < end;)
        chunk();
}

SEPARATE static void polls_clock(void)
{
    struct timeval start, now;
    gettimeofday(&start, NULL);
    do
        gettimeofday(&now, NULL);
    while ((now.tv_sec - start.tv_sec) * 1000000 + now.tv_usec - start.tv_usec < WAIT_US);
}

SEPARATE static void checks_seldom(void)
{
    clock_t end = clock() + WAIT_US;
    for (unsigned round = 1; round % 16 != 0 || clock() < end; round++)
        chunk();
}

static void set_ready(int signal)
{
    ready = signal;
}

SEPARATE static void until_alarm(void)
{
    signal(SIGVTALRM, set_ready);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = WAIT_US}, NULL);
    while (!ready)
        chunk();
}

static void *release_later(void *unused)
{
    usleep(WAIT_US);
    ready = 1;
    lock = 0;
    return unused;
}

static void start_releaser(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, release_later, NULL);
}

SEPARATE static void spins(void)
{
    start_releaser();
    while (!ready)
        sink++;
}

SEPARATE static int is_set(const volatile sig_atomic_t *flag)
{
    return *flag;
}

SEPARATE static void spins_on_getter(void)
{
    start_releaser();
    while (!is_set(&ready))
        continue;
}

SEPARATE static long successor(long number)
{
    return (number + 1) % (CHUNK * CHUNKS / 4);
}

SEPARATE static void follows_helper(void)
{
    for (long number = 1; number;)
        number = successor(number);
}

SEPARATE static void spins_on_lock(void)
{
    start_releaser();
    while (atomic_exchange(&lock, 1))
        continue;
}

SEPARATE static void yields(void)
{
    start_releaser();
    while (lock)
        sched_yield();
}

SEPARATE static void times_trials(void)
{
    double best = 1e9;
    for (int trial = 0; trial < CHUNKS; trial++) {
        double start = now_us();
        chunk();
        double took = now_us() - start;
        best = took < best ? took : best;
    }
    sink = (uint64_t)best;
}

SEPARATE static int has_more(void)
{
    static int given;
    return given++ < CHUNKS;
}

SEPARATE static void stamps_items(void)
{
    while (has_more()) {
        chunk();
        sink = (uint64_t)now_us();
    }
}

static int is_first_run(void)
{
    return open("ran", O_CREAT | O_EXCL | O_WRONLY, 0600) >= 0;
}

SEPARATE static void other_path(void)
{
    if (!is_first_run()) {
        SQUARE(CHUNK * CHUNKS);
    }
}

// As when a compiler copies a call into both arms of a branch.
SEPARATE static void twin_calls(void)
{
    if (is_first_run()) {
        steady();
        __asm__ volatile("nop");
    } else {
        steady();
        __asm__ volatile("nop; nop");
    }
}

SEPARATE static void further_call(void)
{
    int is_first = is_first_run();
    steady();
    if (!is_first) {
        steady();
        __asm__ volatile("nop");
    }
}

SEPARATE static void cached(void)
{
    SQUARE(is_first_run() ? 10L * CHUNK * CHUNKS : 1);
}

SEPARATE static void other_status(void)
{
    exit(!is_first_run());
}

SEPARATE static void other_output(void)
{
    printf("%*s\n", is_first_run() ? 1000 : 2000, "");
}

#define CHOICE(name)                                                                               \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } choices[] = {
        CHOICE(until_deadline), CHOICE(polls_clock),     CHOICE(checks_seldom),
        CHOICE(until_alarm),    CHOICE(spins),           CHOICE(spins_on_lock),
        CHOICE(yields),         CHOICE(times_trials),    CHOICE(stamps_items),
        CHOICE(other_path),     CHOICE(cached),          CHOICE(other_status),
        CHOICE(other_output),   CHOICE(spins_on_getter), CHOICE(follows_helper),
        CHOICE(twin_calls),     CHOICE(further_call),
    };
    steady();
    for (size_t index = 0; index < sizeof choices / sizeof *choices; index++)
        if (count > 1 && strcmp(words[1], choices[index].name) == 0)
            choices[index].run();
    return 0;
}
