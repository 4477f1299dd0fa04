#include "cli/pump.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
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

int events_now(int descriptor, short events)
{
    struct pollfd watched = {.fd = descriptor, .events = events};
    poll(&watched, 1, 0);
    return watched.revents;
}

struct channel channel_open(bool socket, bool program_reads, int flags)
{
    int ends[2];
    if (socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) : pipe2(ends, O_CLOEXEC))
        fail("cannot make a pipe for the program: %m. Check `ulimit -n`.");
    struct channel channel = {.ours = ends[program_reads], .theirs = ends[!program_reads]};
    fcntl(channel.ours, F_SETFL, O_NONBLOCK);
    fcntl(channel.theirs, F_SETFL, flags & O_NONBLOCK);
    return channel;
}

struct channel channel_open_terminal(int model)
{
    struct channel channel = {.ours = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC)};
    if (channel.ours < 0 || unlockpt(channel.ours) != 0 ||
        (channel.theirs = open(ptsname(channel.ours), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
        fail("cannot open a pseudo-terminal for the program: %m. Mount /dev/pts, or redirect its "
             "input and output.");
    struct termios settings;
    if (tcgetattr(model, &settings) == 0)
        tcsetattr(channel.theirs, TCSANOW, &settings);
    struct winsize size;
    if (ioctl(model, TIOCGWINSZ, &size) == 0)
        ioctl(channel.theirs, TIOCSWINSZ, &size);
    return channel;
}

void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
