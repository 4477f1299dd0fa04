// Children by fork, vfork and posix_spawn, and an exec from a thread other than the first.
#include <spawn.h>

#include "hazard.h"

enum { PER_CHILD = 5 };
static char *self;

static void *replace_program(void *unused)
{
    execl(self, self, "-1", NULL);
    return unused;
}

static void exec_from_thread(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, replace_program, NULL) == 0);
    for (;;)
        pause();
}

int main(int count, char **arguments)
{
    self = arguments[0];
    tick_times(PER_CHILD);
    if (scale(count, arguments) < 0)
        return 0;

    pid_t child = fork();
    if (!child) {
        tick_times(PER_CHILD);
        exec_from_thread();
    }
    tick_times(PER_CHILD);
    expect_success(child);

    child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child) {
        tick(); // NOLINT(clang-analyzer-unix.Vfork): in the parent's memory
        _exit(0);
    }
    expect_success(child);

    char *words[] = {self, "-1", NULL};
    EXPECT(posix_spawn(&child, self, NULL, NULL, words, environ) == 0);
    expect_success(child);
    return report_ticks(3L * PER_CHILD);
}
