// Output: the first run has the original, and later runs a descriptor of the same kind that leads
// nowhere. Programs buffer, colour and even skip work according to the kind.
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/channel.h"
#include "cli/pump.h"
#include "cli/scratch.h"
#include "cli/stream.h"
#include "cli/waiting.h"

enum { CHECK_MS = 200 };

struct sink {
    struct channel channel;
    struct pump pump;
    int64_t allowance; // bytes to take before hanging up
    bool reader_left;  // during the first run
    int probe;         // for program_waits_for, or -1
    int64_t deadline_ns;
};

// A pager reads its keys from the terminal that it writes to, and none will come.
static bool waits_in_vain(const struct sink *sink)
{
    return sink->probe >= 0 && now_ns() > sink->deadline_ns && program_waits_for(sink->probe);
}

static void *drain(void *argument)
{
    struct sink *sink = argument;
    char buffer[PUMP_BUFFER_SIZE];
    while (sink->allowance > 0 && pump_wait(&sink->pump, sink->channel.ours, POLLIN, CHECK_MS)) {
        ssize_t size = read(sink->channel.ours, buffer, sizeof buffer);
        if (size == 0 || (size < 0 && (errno != EAGAIN || waits_in_vain(sink))))
            break;
        sink->allowance -= MAX(size, 0);
    }
    close_once(&sink->channel.ours);
    return NULL;
}

// The output may be larger than the disk for temporary files.
static void *free_disk_space(void *argument)
{
    struct sink *sink = argument;
    struct stat status;
    while (pump_wait(&sink->pump, -1, 0, CHECK_MS) && fstat(sink->channel.theirs, &status) == 0)
        fallocate(sink->channel.theirs, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  status.st_size);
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
    int file = scratch_file();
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
    sink->deadline_ns = now_ns() + input_patience_ns(first);
    sink->probe =
        isatty(sink->channel.theirs) ? terminal_other_side(sink->channel.ours, O_NONBLOCK) : -1;
    if (sink->allowance == 0)
        close_once(&sink->channel.ours);
    else if (sink->channel.ours >= 0)
        pump_start(&sink->pump, drain, sink);
    else if ((stream->inherited.flags & O_ACCMODE) == O_WRONLY)
        pump_start(&sink->pump, free_disk_space, sink);
    return sink->channel.theirs;
}

static const char *end_run(struct stream *stream, const struct outcome *first)
{
    struct sink *sink = stream->state;
    if (first) {
        pump_stop(&sink->pump);
        close(sink->channel.theirs);
        close_once(&sink->probe);
    } else {
        sink->reader_left = events_now(stream->original, 0) & (POLLERR | POLLHUP);
    }
    return NULL;
}

const struct stream_kind discarded_output = {sizeof(struct sink), begin_run, end_run, NULL};
