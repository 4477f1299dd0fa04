// Traces its own children, in the ways that gdb and strace do.
#include <sys/ptrace.h>

#include "hazard.h"

static void expect_stop_and_finish(pid_t child, int signal)
{
    int status;
    EXPECT(waitpid(child, &status, 0) == child && WIFSTOPPED(status) && WSTOPSIG(status) == signal);
    EXPECT(ptrace(PTRACE_CONT, child, 0, 0) == 0);
    expect_success(child);
    tick_times(10);
}

static void *keep_waiting(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void seize_threaded_child(void)
{
    int ready[2], go[2];
    char byte;
    EXPECT(pipe(ready) == 0 && pipe(go) == 0);
    pid_t child = fork();
    if (!child) {
        pthread_t thread;
        pthread_create(&thread, NULL, keep_waiting, NULL);
        EXPECT(write(ready[1], "", 1) == 1 && read(go[0], &byte, 1) == 1);
        _exit(raise(SIGUSR1));
    }
    EXPECT(read(ready[0], &byte, 1) == 1);
    EXPECT(ptrace(PTRACE_SEIZE, child, 0, 0) == 0);
    EXPECT(write(go[1], "", 1) == 1);
    expect_stop_and_finish(child, SIGUSR1);
}

int main(int count, char **arguments)
{
    if (scale(count, arguments) < 0)
        return 0;
    tick();
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (!child) {
        if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) // NOLINT(clang-analyzer-unix.Vfork)
            execl(arguments[0], arguments[0], "-1", NULL);
        _exit(1);
    }
    expect_stop_and_finish(child, SIGTRAP);
    seize_threaded_child();
    return report_ticks(0);
}
