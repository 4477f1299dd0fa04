// usage: busy_threads COUNT
// Each thread does the same work, on its own data.
#include <pthread.h>
#include <stdlib.h>

static void *work(void *unused)
{
    volatile unsigned long steps = 0;
    for (unsigned long start = 1; start < 4000000; start++)
        for (unsigned long value = start; value > 1; steps++)
            value = value % 2 ? 3 * value + 1 : value / 2;
    return unused;
}

int main(int count, char **arguments)
{
    pthread_t second;
    int has_second = count > 1 && strtol(arguments[1], NULL, 10) > 1;
    if (has_second)
        pthread_create(&second, NULL, work, NULL);
    work(NULL);
    return has_second ? pthread_join(second, NULL) : 0;
}
