// usage: resources SCENARIO [NUMBER]. Calls that cost something other than instructions, and calls
// that are hard to follow.
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include "subject.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t taken;
static jmp_buf escape;
static long number;

SUBJECT void allocating(int n)
{
    for (int index = 0; index < n; index++) {
        void *volatile block = malloc(48);
        free(block);
    }
}

SUBJECT void touching(char *pages, long count)
{
    for (long page = 0; page < count; page++)
        (void)((volatile char *)pages)[page * getpagesize()];
}

SUBJECT void sleeping(int ms)
{
    usleep(1000 * ms);
}

SUBJECT void holding(int ms)
{
    pthread_mutex_lock(&lock);
    pthread_barrier_wait(&taken);
    usleep(1000 * ms);
    pthread_mutex_unlock(&lock);
}

static void *hold(void *ms)
{
    holding((int)(long)ms);
    return NULL;
}

SUBJECT void waiting(int ms)
{
    work(ms);
    pthread_barrier_wait(&taken);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
}

SUBJECT unsigned long checksum(const unsigned char *data, unsigned length)
{
    return adler32(1, data, length);
}

SUBJECT void hot(long n)
{
    work(n % 16);
}

// Its loop starts at its first instruction.
SUBJECT void looping(long n)
{
    work(n);
}

SUBJECT void recursive(int depth)
{
    if (depth)
        recursive(depth - 1);
    work(5);
}

SUBJECT void variadic(int ms, ...)
{
    va_list rest;
    va_start(rest, ms);
    usleep(va_arg(rest, int) * ms);
    va_end(rest);
}

SUBJECT void jumping(int n)
{
    work(n);
    if (n % 4 == 0)
        longjmp(escape, 1);
}

// NUMBER makes it worse: 1 by its coefficient, 2 by its class, 3 now and then. -1 makes it better.
SUBJECT void changing(long n)
{
    work(number == 2                      ? n * n / 16
         : number == 3 && pick(0, 3) == 0 ? 90 * n
                                          : (number == 1  ? 13
                                             : number < 0 ? 5
                                                          : 10) *
                                                n);
}

static inline __attribute__((always_inline)) void always_inlined(int n)
{
    work(n);
}

SUBJECT void never_called(int n)
{
    work(n);
}

static void allocate(void)
{
    for (int round = 0; round < 40; round++) {
        allocating(pick(1, 50));
        size_t size = 64L * getpagesize();
        char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        touching(pages, pick(1, 64));
        munmap(pages, size);
    }
}

static void contend_for(long ms)
{
    pthread_t holder;
    pthread_barrier_init(&taken, NULL, 2);
    pthread_create(&holder, NULL, hold, (void *)ms);
    waiting((int)ms);
    pthread_join(holder, NULL);
    pthread_barrier_destroy(&taken);
}

static void queue(void)
{
    for (int round = 0; round < 40; round++)
        contend_for(pick(5, 100));
}

static void contend(void)
{
    for (long ms = 20; ms <= 100; ms += 20) {
        contend_for(ms);
        sleeping(ms);
        variadic(ms, 1000);
    }
}

static void *call_hot(void *unused)
{
    for (long call = 1; call <= number; call++)
        hot(call);
    return unused;
}

static void spread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, call_hot, NULL);
    call_hot(NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(call_hot(NULL) != NULL);
    wait(NULL);
}

static void wander(void)
{
    static unsigned char data[20000];
    for (volatile int round = 1; round <= 100; round++) {
        checksum(data, pick(100, sizeof data));
        changing(pick(1, 100));
        always_inlined(round);
        looping(round);
        if (!setjmp(escape))
            jumping(round);
    }
    recursive(30);
}

int main(int count, char **words)
{
    number = count > 2 ? strtol(words[2], NULL, 10) : 0;
    const char *scenario = count > 1 ? words[1] : "";
    if (strcmp(scenario, "allocate") == 0)
        allocate();
    else if (strcmp(scenario, "contend") == 0)
        contend();
    else if (strcmp(scenario, "queue") == 0)
        queue();
    else if (strcmp(scenario, "hot") == 0)
        call_hot(NULL);
    else if (strcmp(scenario, "spread") == 0)
        spread();
    else
        wander();
    puts("done");
}
