// Threads contend for one counter, in each of the ways that AArch64 has. Every way is a function
// whose entry and exit run once for each tick, however often the loop between them has to retry.
#include <sys/auxv.h>
#include <sys/syscall.h>

#include "../hazard.h"

enum { THREADS = 3 };
static pthread_barrier_t start;
static long times, counter;
static void (*increment)(void);

// At the stop that ends a system call, a tracer can neither read nor write x7.
__attribute__((noipa)) static void by_exclusive_add(void)
{
    __asm__ volatile("mov x8, %1\n svc #0\n"
                     "exclusive_add: ldxr x7, %0\n add x7, x7, #1\n stxr w0, x7, %0\n"
                     "exclusive_retry: cbnz w0, exclusive_add"
                     : "+Q"(counter)
                     : "i"(SYS_getpid)
                     : "x0", "x7", "x8");
}

// The branch between the load and the store leaves the sequence early.
__attribute__((noipa)) static long swap_if_equal(long expected, long wanted)
{
    long found;
    int failed;
    __asm__ volatile("1: ldaxr %0, %2\n cmp %0, %3\n swap_compared: b.ne swap_done\n"
                     "stlxr %w1, %4, %2\n cbnz %w1, 1b\n swap_done:"
                     : "=&r"(found), "=&r"(failed), "+Q"(counter)
                     : "r"(expected), "r"(wanted)
                     : "cc");
    return found;
}

__attribute__((noipa)) static void by_exclusive_swap(void)
{
    long expected = -1; // so that every call takes the early exit at least once
    for (long found; (found = swap_if_equal(expected, expected + 1)) != expected;)
        expected = found;
}

__attribute__((noipa)) static void by_exclusive_pair(void)
{
    static __int128 pair;
    long low, high;
    int failed;
    __asm__ volatile("1: ldxp %0, %1, %3\n add %0, %0, #1\n sub %1, %1, #1\n"
                     "stxp %w2, %0, %1, %3\n cbnz %w2, 1b"
                     : "=&r"(low), "=&r"(high), "=&r"(failed), "+Q"(pair));
    EXPECT(low == -high);
    __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
}

__attribute__((noipa, target("+lse"))) static void by_lse_add(void)
{
    __atomic_fetch_add(&counter, 1, __ATOMIC_ACQ_REL);
}

__attribute__((noipa, target("+lse"))) static void by_lse_swap(void)
{
    long expected = -1;
    while (!__atomic_compare_exchange_n(&counter, &expected, expected + 1, 0, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
}

static void *work(void *unused)
{
    pthread_barrier_wait(&start);
    for (long round = 0; round < times; round++) {
        increment();
        tick();
    }
    return unused;
}

static void contend(void (*way)(void))
{
    pthread_t threads[THREADS];
    increment = way;
    for (long index = 0; index < THREADS; index++)
        EXPECT(pthread_create(&threads[index], NULL, work, NULL) == 0);
    for (long index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    EXPECT(counter == ticks);
}

int main(int count, char **arguments)
{
    times = scale(count, arguments) * 8;
    pthread_barrier_init(&start, NULL, THREADS);
    contend(by_exclusive_add);
    contend(by_exclusive_swap);
    contend(by_exclusive_pair);
    if (getauxval(AT_HWCAP) & HWCAP_ATOMICS) {
        contend(by_lse_add);
        contend(by_lse_swap);
    }
    return report_ticks(0);
}
