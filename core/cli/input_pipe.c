// Input from a pipe or a socket. The first run reads a mirror: it holds a copy of what waits in the
// original, and bytes leave the original only once the program has read them. So nothing is read
// ahead, and the rest stays for the next reader. What was read is kept in a file for later runs.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/channel.h"
#include "cli/pump.h"
#include "cli/scratch.h"
#include "cli/stream.h"

// No event tells that a pipe was resized, so the mirror also looks this often.
enum { RECHECK_MS = 100 };

struct mirror {
    int original;
    bool is_socket;
    struct channel channel;
    struct channel peek; // a pipe, as tee can only copy from the very start of the original
    int changes;         // epoll, edge-triggered: the original stays readable as we peek
    struct pump pump;
    int capacity;
    size_t offered; // bytes at the start of the original that were copied to the channel
    bool ended;     // the program was shown the end of its input

    int kept;
    off_t kept_size;
    bool keeping_failed;
    int patience_ms;
    char buffer[PUMP_BUFFER_SIZE];
};

static size_t bytes_waiting(int descriptor)
{
    int count = 0;
    ioctl(descriptor, FIONREAD, &count);
    return count;
}

// Never blocks, even if another process has taken the bytes.
static ssize_t take_from_original(struct mirror *mirror, size_t size)
{
    size = MIN(size, sizeof mirror->buffer);
    if (mirror->is_socket)
        return recv(mirror->original, mirror->buffer, size, MSG_DONTWAIT);
    ssize_t moved =
        splice(mirror->original, NULL, mirror->peek.theirs, NULL, size, SPLICE_F_NONBLOCK);
    return moved > 0 ? read(mirror->peek.ours, mirror->buffer, moved) : moved;
}

static void keep_what_was_read(struct mirror *mirror)
{
    size_t unread = bytes_waiting(mirror->channel.theirs);
    while (mirror->offered > unread) {
        ssize_t size = take_from_original(mirror, mirror->offered - unread);
        if (size <= 0)
            break;
        mirror->offered -= size;
        mirror->kept_size += size;
        if (!mirror->keeping_failed && write(mirror->kept, mirror->buffer, size) != size)
            mirror->keeping_failed = true;
    }
    mirror->offered = unread;
}

static void skip_peeked(struct mirror *mirror, size_t size)
{
    for (ssize_t got = 1; size && got > 0; size -= got)
        got = read(mirror->peek.ours, mirror->buffer, MIN(size, sizeof mirror->buffer));
}

// If the program enlarges its pipe, it is the original that it means.
static void match_capacities(struct mirror *mirror)
{
    int capacity = fcntl(mirror->channel.theirs, F_GETPIPE_SZ);
    if (capacity == mirror->capacity)
        return;
    mirror->capacity = capacity;
    fcntl(mirror->peek.theirs, F_SETPIPE_SZ, capacity);
    if (capacity > fcntl(mirror->original, F_GETPIPE_SZ))
        fcntl(mirror->original, F_SETPIPE_SZ, capacity);
}

// Splicing keeps the original's division into pages. So whenever that pipe is full the mirror is
// full too, and the program's next read wakes us.
static ssize_t offer_from_pipe(struct mirror *mirror)
{
    match_capacities(mirror);
    ssize_t peeked = tee(mirror->original, mirror->peek.theirs, INT_MAX, SPLICE_F_NONBLOCK);
    ssize_t added = 0;
    if (peeked > (ssize_t)mirror->offered) {
        skip_peeked(mirror, mirror->offered);
        added =
            splice(mirror->peek.ours, NULL, mirror->channel.ours, NULL, INT_MAX, SPLICE_F_NONBLOCK);
    }
    skip_peeked(mirror, bytes_waiting(mirror->peek.ours));
    return added;
}

static ssize_t offer_from_socket(struct mirror *mirror)
{
    ssize_t peeked =
        recv(mirror->original, mirror->buffer, sizeof mirror->buffer, MSG_PEEK | MSG_DONTWAIT);
    if (peeked <= (ssize_t)mirror->offered)
        return 0;
    return write(mirror->channel.ours, mirror->buffer + mirror->offered, peeked - mirror->offered);
}

// A socket goes both ways. Later runs' replies go nowhere.
static void pass_on_replies(struct mirror *mirror, bool wanted)
{
    ssize_t size;
    while ((size = read(mirror->channel.ours, mirror->buffer, sizeof mirror->buffer)) > 0)
        wanted = wanted && send(mirror->original, mirror->buffer, size, MSG_NOSIGNAL) == size;
}

static void show_end(struct mirror *mirror)
{
    if (mirror->is_socket)
        shutdown(mirror->channel.ours, SHUT_WR);
    else
        close_once(&mirror->channel.ours);
}

static void update_mirror(struct mirror *mirror)
{
    // Asked first: once the writer has gone, what we see below is all there will be.
    bool writer_gone = events_now(mirror->original, POLLRDHUP);
    keep_what_was_read(mirror);
    if (mirror->is_socket)
        pass_on_replies(mirror, true);
    if (mirror->ended)
        return;
    ssize_t added = mirror->is_socket ? offer_from_socket(mirror) : offer_from_pipe(mirror);
    mirror->offered += MAX(added, 0);
    mirror->ended = writer_gone && bytes_waiting(mirror->original) <= mirror->offered;
    if (mirror->ended)
        show_end(mirror);
}

static void *run_mirror(void *argument)
{
    struct mirror *mirror = argument;
    struct epoll_event events[2];
    do {
        epoll_wait(mirror->changes, events, COUNT_OF(events), 0);
        update_mirror(mirror);
    } while (pump_wait(&mirror->pump, mirror->changes, POLLIN, RECHECK_MS));
    update_mirror(mirror);
    return NULL;
}

static void *run_replay(void *argument)
{
    struct mirror *mirror = argument;
    short events = mirror->is_socket ? POLLIN | POLLOUT : POLLOUT;
    for (off_t sent = 0; sent < mirror->kept_size;) {
        if (!pump_wait(&mirror->pump, mirror->channel.ours, events, PUMP_FOREVER))
            return NULL;
        if (mirror->is_socket)
            pass_on_replies(mirror, false);
        if (sendfile(mirror->channel.ours, mirror->kept, &sent, mirror->kept_size - sent) < 0 &&
            errno != EAGAIN)
            break;
    }
    if (!mirror->ended)
        pump_wait(&mirror->pump, -1, 0, mirror->patience_ms);
    show_end(mirror);
    while (mirror->is_socket && pump_wait(&mirror->pump, mirror->channel.ours, POLLIN, RECHECK_MS))
        pass_on_replies(mirror, false);
    return NULL;
}

static void watch_changes(const struct mirror *mirror, int descriptor, uint32_t events)
{
    struct epoll_event event = {.events = events | EPOLLET};
    if (epoll_ctl(mirror->changes, EPOLL_CTL_ADD, descriptor, &event) != 0)
        fail("cannot watch the program's input: %m. Redirect it from a file.");
}

static int begin_run(struct stream *stream, const struct outcome *first)
{
    struct mirror *mirror = stream->state;
    mirror->original = stream->original;
    mirror->is_socket = S_ISSOCK(stream->inherited.status.st_mode);
    mirror->channel = channel_open(mirror->is_socket, true, stream->inherited.flags);
    if (!mirror->is_socket)
        fcntl(mirror->channel.ours, F_SETPIPE_SZ, fcntl(mirror->original, F_GETPIPE_SZ));
    if (first) {
        mirror->patience_ms = (int)MIN(input_patience_ns(first) / NS_PER_MS, INT_MAX);
        pump_start(&mirror->pump, run_replay, mirror);
        return mirror->channel.theirs;
    }
    mirror->kept = scratch_file();
    mirror->peek = channel_open(false, false, O_NONBLOCK);
    mirror->changes = epoll_create1(EPOLL_CLOEXEC);
    watch_changes(mirror, mirror->original, EPOLLIN | EPOLLRDHUP);
    watch_changes(mirror, mirror->channel.ours, EPOLLIN | EPOLLOUT);
    update_mirror(mirror); // what already waits must be there when the program first looks
    pump_start(&mirror->pump, run_mirror, mirror);
    return mirror->channel.theirs;
}

static const char *end_run(struct stream *stream, const struct outcome *first)
{
    struct mirror *mirror = stream->state;
    pump_stop(&mirror->pump);
    close_once(&mirror->channel.ours);
    close(mirror->channel.theirs);
    if (!first) {
        close(mirror->peek.ours);
        close(mirror->peek.theirs);
        close(mirror->changes);
    }
    return mirror->keeping_failed ? "there was no room to keep the program's input for another "
                                    "run. Set TMPDIR to a larger disk, or give the input as a file"
                                  : NULL;
}

static void release(struct stream *stream)
{
    struct mirror *mirror = stream->state;
    close(mirror->kept);
}

const struct stream_kind pipe_input = {sizeof(struct mirror), begin_run, end_run, release};
