// For programs that check their own behaviour. Each prints how often it called tick(), and the test
// compares that with what luacpi counted. The first argument scales the work.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXPECT(condition)                                                                          \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (void)(fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), _exit(1)))

static long ticks;

__attribute__((noinline, noipa, used)) static void tick(void)
{
    __atomic_fetch_add(&ticks, 1, __ATOMIC_RELAXED);
}

static inline long scale(int count, char **arguments)
{
    return count > 1 ? strtol(arguments[1], NULL, 10) : 1;
}

static inline void tick_times(long times)
{
    while (times-- > 0)
        tick();
}

static inline int report_ticks(long elsewhere)
{
    printf("%ld\n", ticks + elsewhere);
    return fflush(stdout);
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_sigaction = handler;
    action.sa_flags = SA_SIGINFO | flags;
    EXPECT(sigaction(number, &action, NULL) == 0);
}

#define HANDLER(name)                                                                              \
    static void name(__attribute__((unused)) int number,                                           \
                     __attribute__((unused)) siginfo_t *details,                                   \
                     __attribute__((unused)) void *context)

static inline void mask(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    EXPECT(pthread_sigmask(how, &set, NULL) == 0);
}

static inline void expect_success(pid_t child)
{
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

extern char __executable_start[], etext[]; // NOLINT(bugprone-reserved-identifier)
static inline int is_own_code(const void *address)
{
    return (const char *)address >= __executable_start && (const char *)address < etext;
}
