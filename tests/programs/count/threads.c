// Threads run side by side, and each ticks a different number of times.
#include "hazard.h"

enum { THREADS = 4 };
static pthread_barrier_t start;
static long times;

static void *work(void *number)
{
    pthread_barrier_wait(&start);
    tick_times(times * (long)number);
    return NULL;
}

int main(int count, char **arguments)
{
    times = scale(count, arguments) * 10;
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (long index = 0; index < THREADS; index++)
        EXPECT(pthread_create(&threads[index], NULL, work, (void *)(index + 1)) == 0);
    for (long index = 0; index < THREADS; index++)
        pthread_join(threads[index], NULL);
    return report_ticks(0);
}
