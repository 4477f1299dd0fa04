// Leaves a daemon with a busy thread, a waiting thread and no first thread. Once the file "go"
// appears, that makes the file "done".
#include <fcntl.h>
#include <sys/syscall.h>

#include "hazard.h"

static int started[2], finished[2];

static void *keep_busy(void *unused)
{
    EXPECT(write(started[1], "", 1) == 1);
    for (time_t start = time(NULL); access("go", F_OK) != 0; tick_times(1000))
        EXPECT(time(NULL) < start + 100);
    EXPECT(write(finished[1], "", 1) == 1);
    return unused;
}

static void *keep_waiting(void *first_thread)
{
    char byte;
    pthread_join((pthread_t)first_thread, NULL);
    EXPECT(write(started[1], "", 1) == 1);
    EXPECT(read(finished[0], &byte, 1) == 1);
    pid_t child = fork();
    if (!child)
        _exit(0);
    expect_success(child);
    _exit(creat("done", S_IRUSR) < 0);
}

int main(void)
{
    EXPECT(pipe(started) == 0 && pipe(finished) == 0);
    if (fork() == 0) {
        pthread_t thread;
        setsid();
        pthread_create(&thread, NULL, keep_busy, NULL);
        pthread_create(&thread, NULL, keep_waiting, (void *)pthread_self());
        syscall(SYS_exit, 0);
    }
    char byte;
    return read(started[0], &byte, 1) + read(started[0], &byte, 1) != 2;
}
