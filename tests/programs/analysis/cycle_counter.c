// Waits on the processor's own terms: for its counter of time, or with its hint for spinning.
#include <pthread.h>
#include <unistd.h>

#include "machine.h"

enum { WAIT_US = 100000, SPINS_BETWEEN_LOOKS = 8 };

static volatile int ready;

__attribute__((noipa)) static void polls_counter(void)
{
    for (unsigned long long end = READ_COUNTER() + COUNTER_TICKS; READ_COUNTER() < end;)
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
            __asm__ volatile(PAUSE_INSTRUCTION);
}

int main(void)
{
    pthread_t thread;
    polls_counter();
    pthread_create(&thread, NULL, release_later, NULL);
    pauses();
    return 0;
}
