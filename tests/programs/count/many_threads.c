// usage: many_threads ROUNDS AT-ONCE
#include "hazard.h"

static pthread_barrier_t all_started;

static void *work(void *unused)
{
    pthread_barrier_wait(&all_started);
    tick();
    return unused;
}

int main(int count, char **arguments)
{
    long at_once = count > 2 ? scale(count - 1, arguments + 1) : 2;
    pthread_t *threads = calloc(at_once, sizeof *threads);
    pthread_barrier_init(&all_started, NULL, at_once);
    for (long round = scale(count, arguments); round > 0; round--) {
        for (long index = 0; index < at_once; index++)
            EXPECT(pthread_create(&threads[index], NULL, work, NULL) == 0);
        for (long index = 0; index < at_once; index++)
            pthread_join(threads[index], NULL);
    }
    free(threads);
    return report_ticks(0);
}
