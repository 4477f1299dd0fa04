// Input from a file: each run starts where the first did, and it is left where the first left it.
#include <unistd.h>

#include "cli/stream.h"

struct positions {
    off_t start, end;
};

static int begin_run(struct stream *stream, const struct outcome *first)
{
    struct positions *positions = stream->state;
    if (first)
        lseek(stream->original, positions->start, SEEK_SET);
    else
        positions->start = lseek(stream->original, 0, SEEK_CUR);
    return -1;
}

static const char *end_run(struct stream *stream, const struct outcome *first)
{
    struct positions *positions = stream->state;
    if (first)
        lseek(stream->original, positions->end, SEEK_SET);
    else
        positions->end = lseek(stream->original, 0, SEEK_CUR);
    return NULL;
}

const struct stream_kind file_input = {sizeof(struct positions), begin_run, end_run, NULL};
