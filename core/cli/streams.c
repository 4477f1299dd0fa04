#include "cli/streams.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/channel.h"

// Descriptors for the same pipe, terminal or output share a stream.
struct member {
    int number;
    size_t stream;
    int original; // our copy, while a stand-in has its number
};

struct streams {
    VEC(struct stream) streams;
    VEC(struct member) members;
};

static int access_mode(const struct descriptor *descriptor)
{
    return descriptor->flags & O_ACCMODE;
}

// Such a pipe, like that of make's job server, is neither input nor output.
static bool has_both_ends(const struct descriptor *pipe)
{
    VEC_EACH (other, descriptors_inherited())
        if (same_file(&other->status, &pipe->status) && access_mode(other) != access_mode(pipe))
            return true;
    return false;
}

static bool is_connected_stream(int socket)
{
    int type;
    struct sockaddr_storage peer;
    socklen_t type_size = sizeof type, peer_size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 && type == SOCK_STREAM &&
           getpeername(socket, (struct sockaddr *)&peer, &peer_size) == 0;
}

// NULL for what every run can share as it is, such as /dev/null.
static const struct stream_kind *kind_of(const struct descriptor *descriptor)
{
    int number = descriptor->number, mode = access_mode(descriptor);
    bool standard_input = number == STDIN_FILENO;
    bool standard_output = number == STDOUT_FILENO || number == STDERR_FILENO;
    bool written = mode == O_WRONLY || (mode == O_RDWR && standard_output);
    if (descriptor->flags & O_PATH)
        return NULL;
    switch (descriptor->status.st_mode & S_IFMT) {
    case S_IFIFO:
        if (number > STDERR_FILENO && (mode == O_RDWR || has_both_ends(descriptor)))
            return NULL;
        return written ? &discarded_output : &pipe_input;
    case S_IFSOCK:
        return standard_input && is_connected_stream(number) ? &pipe_input : &discarded_output;
    case S_IFCHR:
        if (!isatty(number))
            return NULL;
        return standard_input ? &terminal_input : &discarded_output;
    case S_IFREG:
    case S_IFBLK:
    case S_IFDIR:
        return written ? &discarded_output : &file_input;
    default:
        return NULL;
    }
}

static int copy_descriptor(int number)
{
    int copy = fcntl(number, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        fail("cannot copy descriptor %d: %m. Check `ulimit -n`.", number);
    return copy;
}

static size_t find_or_add_stream(struct streams *streams, const struct descriptor *descriptor,
                                 const struct stream_kind *kind)
{
    // Each opening of an input file has a position of its own.
    VEC_EACH (stream, &streams->streams)
        if (stream->kind == kind && kind != &file_input &&
            same_file(&stream->inherited.status, &descriptor->status))
            return stream - streams->streams.items;
    VEC_PUSH(&streams->streams, (struct stream){.kind = kind,
                                                .inherited = *descriptor,
                                                .original = copy_descriptor(descriptor->number),
                                                .state = allocate(kind->state_size)});
    return streams->streams.count - 1;
}

struct streams *streams_new(void)
{
    struct streams *streams = NEW(struct streams);
    VEC_EACH (descriptor, descriptors_inherited()) {
        const struct stream_kind *kind = kind_of(descriptor);
        if (!kind)
            continue;
        size_t stream = find_or_add_stream(streams, descriptor, kind);
        VEC_PUSH(&streams->members, (struct member){descriptor->number, stream, .original = -1});
    }
    return streams;
}

// luacpi needs its own standard streams meanwhile. Other numbers can simply be taken over.
static void substitute(struct member *member, int stand_in, struct launch *launch)
{
    if (member->number <= STDERR_FILENO) {
        launch->streams[member->number] = stand_in;
        return;
    }
    member->original = copy_descriptor(member->number);
    dup2(stand_in, member->number);
}

void streams_begin_run(struct streams *streams, const struct outcome *first, struct launch *launch)
{
    for (size_t i = 0; i < streams->streams.count; i++) {
        struct stream *stream = &streams->streams.items[i];
        int stand_in = stream->kind->begin_run(stream, first);
        VEC_EACH (member, &streams->members)
            if (member->stream == i && stand_in >= 0)
                substitute(member, stand_in, launch);
    }
}

const char *streams_end_run(struct streams *streams, const struct outcome *first)
{
    VEC_EACH (member, &streams->members) {
        if (member->original >= 0) {
            dup2(member->original, member->number);
            close_once(&member->original);
        }
    }
    const char *obstacle = NULL;
    VEC_EACH (stream, &streams->streams) {
        const char *its_obstacle = stream->kind->end_run(stream, first);
        obstacle = obstacle ? obstacle : its_obstacle;
    }
    return obstacle;
}

void streams_free(struct streams *streams)
{
    if (!streams)
        return;
    VEC_EACH (stream, &streams->streams) {
        if (stream->kind->release)
            stream->kind->release(stream);
        close(stream->original);
        free(stream->state);
    }
    VEC_FREE(&streams->streams);
    VEC_FREE(&streams->members);
    free(streams);
}
