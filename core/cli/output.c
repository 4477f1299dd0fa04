// Output: the first run has the original, and later runs a descriptor of the same kind that leads
// nowhere. Programs buffer, colour and even skip work according to the kind.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/pump.h"
#include "cli/stream.h"

struct sink {
    struct channel channel;
    struct pump pump;
    int64_t allowance; // bytes to take before hanging up
    bool reader_left;  // during the first run
};

static void *drain(void *argument)
{
    struct sink *sink = argument;
    char buffer[PUMP_BUFFER_SIZE];
    while (sink->allowance > 0 &&
           pump_wait(&sink->pump, sink->channel.ours, POLLIN, PUMP_FOREVER)) {
        ssize_t size = read(sink->channel.ours, buffer, sizeof buffer);
        if (size == 0 || (size < 0 && errno != EAGAIN))
            break;
        sink->allowance -= MAX(size, 0);
    }
    close_once(&sink->channel.ours);
    return NULL;
}

// As in `yes | head`, it may have been the reader's leaving that ended the first run.
static int64_t allowance_after(const struct sink *sink, const struct outcome *first)
{
    if (!sink->reader_left)
        return INT64_MAX;
    bool maybe_unaffected = first->exit_status == 0 || first->bytes_written < 0;
    return first->bytes_written + (maybe_unaffected ? PUMP_BUFFER_SIZE : 0);
}

static struct channel open_sink(const struct stream *stream)
{
    mode_t mode = stream->inherited.status.st_mode;
    int flags = stream->inherited.flags;
    if (S_ISCHR(mode))
        return channel_open_terminal(stream->original);
    if (S_ISFIFO(mode))
        return channel_open(false, false, flags);
    if (S_ISSOCK(mode)) {
        struct channel channel = channel_open(true, false, flags);
        shutdown(channel.ours, SHUT_WR);
        return channel;
    }
    int file = descriptor_of_scratch_file();
    fcntl(file, F_SETFL, flags & O_APPEND);
    return (struct channel){.ours = -1, .theirs = file};
}

static int begin_run(struct stream *stream, const struct outcome *first)
{
    struct sink *sink = stream->state;
    if (!first)
        return -1;
    sink->channel = open_sink(stream);
    sink->allowance = allowance_after(sink, first);
    if (sink->allowance == 0)
        close_once(&sink->channel.ours);
    if (sink->channel.ours >= 0)
        pump_start(&sink->pump, drain, sink);
    return sink->channel.theirs;
}

static const char *end_run(struct stream *stream, const struct outcome *first)
{
    struct sink *sink = stream->state;
    if (first) {
        pump_stop(&sink->pump);
        close(sink->channel.theirs);
    } else {
        sink->reader_left = events_now(stream->original, 0) & (POLLERR | POLLHUP);
    }
    return NULL;
}

const struct stream_kind discarded_output = {sizeof(struct sink), begin_run, end_run, NULL};
