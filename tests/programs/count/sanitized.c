// For AddressSanitizer. With an argument, it leaks.
#include "hazard.h"

static void *work(void *leaks)
{
    for (int round = 0; round < 100; round++) {
        char *volatile block = malloc(100);
        tick();
        if (!leaks)
            free(block);
    }
    return NULL; // NOLINT(clang-analyzer-unix.Malloc)
}

int main(int count, char **arguments)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, arguments[count > 1 ? 1 : count]) == 0);
    pthread_join(thread, NULL);
    return report_ticks(0);
}
