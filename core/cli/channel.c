#include "cli/channel.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "base/message.h"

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

_Noreturn static void reject_terminal(void)
{
    fail("cannot open a pseudo-terminal for the program: %m. Mount /dev/pts, or redirect its "
         "input and output.");
}

int terminal_other_side(int ours, int flags)
{
    int other = open(ptsname(ours), O_RDWR | O_NOCTTY | O_CLOEXEC | flags);
    if (other < 0)
        reject_terminal();
    return other;
}

struct channel channel_open_terminal(int model)
{
    int ours = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (ours < 0 || unlockpt(ours) != 0)
        reject_terminal();
    struct channel channel = {.ours = ours, .theirs = terminal_other_side(ours, 0)};
    struct termios settings;
    if (tcgetattr(model, &settings) == 0)
        tcsetattr(channel.theirs, TCSANOW, &settings);
    terminal_copy_size(model, channel.theirs);
    return channel;
}

void terminal_copy_size(int from, int to)
{
    struct winsize size;
    if (ioctl(from, TIOCGWINSZ, &size) == 0)
        ioctl(to, TIOCSWINSZ, &size);
}

bool terminal_reads_lines(int terminal)
{
    struct termios settings;
    return tcgetattr(terminal, &settings) == 0 && settings.c_lflag & ICANON;
}

bool terminal_is_ours(int terminal)
{
    pid_t group = tcgetpgrp(terminal);
    return group < 0 || group == getpgrp(); // only a controlling terminal has a background
}

void close_once(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
