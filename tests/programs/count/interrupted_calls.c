// Signals restart, interrupt or leave alone a blocked system call, just as they do natively.
#include <sys/epoll.h>

#include "hazard.h"

static int ends[2];

HANDLER(on_signal)
{
    tick();
}

// Signals the parent until it is sure to have been waiting, then gives it a byte.
static pid_t pester(int number)
{
    pid_t parent = getpid(), child = fork();
    if (child)
        return child;
    for (int round = 0; round < 10; round++) {
        usleep(30000);
        kill(parent, number);
        if (number == SIGSTOP)
            kill(parent, SIGCONT);
    }
    _exit(write(ends[1], "", 1) != 1);
}

static void finish(pid_t child)
{
    char byte;
    EXPECT(read(ends[0], &byte, 1) == 1);
    expect_success(child);
}

int main(void)
{
    EXPECT(pipe(ends) == 0);
    handle(SIGUSR1, on_signal, SA_RESTART);
    finish(pester(SIGUSR1));
    finish(pester(SIGSTOP));

    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    EXPECT(epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event) == 0);
    pid_t child = pester(SIGWINCH); // ignored by default
    EXPECT(epoll_wait(poller, &event, 1, -1) == 1);
    finish(child);

    handle(SIGUSR1, on_signal, 0);
    child = pester(SIGUSR1);
    char byte;
    EXPECT(read(ends[0], &byte, 1) < 0 && errno == EINTR);
    mask(SIG_BLOCK, SIGUSR1);
    finish(child);
    return report_ticks(0);
}
