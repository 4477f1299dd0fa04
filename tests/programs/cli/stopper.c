// For the tests of job control. It says "ready" and writes its process ID to the file `pid`, and
// then two threads work until the file `go` exists. With an argument it handles SIGTSTP as an
// editor does, and SIGINT as a server does.
#include <fcntl.h>

#include "../count/hazard.h"

static void say(const char *text)
{
    EXPECT(write(STDOUT_FILENO, text, strlen(text)) > 0);
}

HANDLER(on_suspend)
{
    say("tidied\n");
    raise(SIGSTOP);
    say("redrawn\n");
}

HANDLER(on_interrupt)
{
    say("farewell\n");
    _exit(3);
}

static void *work(void *argument)
{
    while (access("go", F_OK) != 0) {
        tick();
        usleep(1000);
    }
    return argument;
}

int main(int count, __attribute__((unused)) char **arguments)
{
    if (count > 1) {
        handle(SIGTSTP, on_suspend, 0);
        handle(SIGINT, on_interrupt, 0);
    }
    pthread_t other;
    EXPECT(pthread_create(&other, NULL, work, NULL) == 0);
    tick();
    EXPECT(dprintf(creat("pid", 0666), "%d\n", getpid()) > 0);
    say("ready\n");
    work(NULL);
    pthread_join(other, NULL);
    return report_ticks(0);
}
