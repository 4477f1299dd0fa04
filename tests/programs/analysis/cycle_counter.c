// Waits on x86-64's own terms: for the time-stamp counter, or with `pause`.
#include <pthread.h>
#include <unistd.h>
#include <x86intrin.h>

enum { TICKS = 300000000, WAIT_US = 100000, SPINS_BETWEEN_LOOKS = 8 };

static volatile int ready;

__attribute__((noipa)) static void polls_counter(void)
{
    for (unsigned long long end = __rdtsc() + TICKS; __rdtsc() < end;)
        continue;
}

static void *release_later(void *unused)
{
    usleep(WAIT_US);
    ready = 1;
    return unused;
}

__attribute__((noipa)) static void pauses(void)
{
    while (!ready)
        for (int spin = 0; spin < SPINS_BETWEEN_LOOKS; spin++)
            _mm_pause();
}

int main(void)
{
    pthread_t thread;
    polls_counter();
    pthread_create(&thread, NULL, release_later, NULL);
    pauses();
    return 0;
}
