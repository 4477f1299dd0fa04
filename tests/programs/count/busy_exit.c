// The program ends while other threads are in the middle of their work.
#include "hazard.h"

static volatile long progress[2];

__attribute__((noinline)) static long step(long value)
{
    return value % 3 ? value + 1 : value + 2;
}

static void *work(void *slot)
{
    for (long (*volatile next)(long) = step;;)
        progress[(long)slot] = next(progress[(long)slot]);
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, (void *)0) == 0);
    EXPECT(pthread_create(&thread, NULL, work, (void *)1) == 0);
    while (progress[0] < scale(count, arguments) || !progress[1])
        usleep(1000);
    tick();
    return report_ticks(0);
}
