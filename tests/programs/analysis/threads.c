// Two threads and a child process, which go round one loop different numbers of times.
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 20000000 };

static volatile uint64_t sink;

__attribute__((noipa)) static void *work(void *rounds)
{
    uint64_t value = 5;
    for (uintptr_t left = (uintptr_t)rounds; left > 0; left--)
        value = value * value + 3;
    sink = value;
    return NULL;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, (void *)(3L * ROUNDS));
    work((void *)ROUNDS);
    pthread_join(thread, NULL);
    if (fork() == 0)
        _exit(work((void *)(2L * ROUNDS)) != NULL);
    return wait(NULL) < 0;
}
