#include "cli/pump.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/memory.h"

void pump_start(struct pump *pump, void *(*body)(void *), void *argument)
{
    pump->stop = eventfd(0, EFD_CLOEXEC);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pump->stop < 0 ? errno : pthread_create(&pump->thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    if (error)
        fail("cannot start a thread: %m. Check the limits that `ulimit -a` shows.");
    pump->running = true;
}

void pump_stop(struct pump *pump)
{
    if (!pump->running)
        return;
    eventfd_write(pump->stop, 1);
    pthread_join(pump->thread, NULL);
    close(pump->stop);
    pump->running = false;
}

bool pump_wait(const struct pump *pump, int descriptor, short events, int milliseconds)
{
    struct pollfd watched[] = {{.fd = pump->stop, .events = POLLIN},
                               {.fd = descriptor, .events = events}};
    poll(watched, COUNT_OF(watched), milliseconds);
    return !watched[0].revents;
}
