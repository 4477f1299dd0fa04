#include "cli/pump.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/background.h"
#include "base/memory.h"

void pump_start(struct pump *pump, void *(*body)(void *), void *argument)
{
    pump->stop = eventfd(0, EFD_CLOEXEC);
    int error = pump->stop < 0 ? errno : background_start(&pump->thread, body, argument);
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
