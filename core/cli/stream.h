// One inherited descriptor, and how each kind is made to serve several runs alike.
#pragma once

#include "base/clock.h"
#include "cli/descriptors.h"
#include "tracee/launch.h"

struct stream {
    const struct stream_kind *kind;
    struct descriptor inherited;
    int original; // our own copy of it
    void *state;  // the kind's: `state_size` bytes, zeroed at first
};

// In these, `first` is how the user's run ended, or NULL for that run itself.
struct stream_kind {
    size_t state_size;
    // Returns what the program gets in place of the original, or -1 to give it the original.
    int (*begin_run)(struct stream *stream, const struct outcome *first);
    // Returns NULL, or why no further run can have the same input.
    const char *(*end_run)(struct stream *stream, const struct outcome *first);
    void (*release)(struct stream *stream); // or NULL
};

extern const struct stream_kind file_input, pipe_input, terminal_input, discarded_output;

// A later run that asks for more input than the first one had would wait for ever. Its input ends
// once it has lasted this long.
static inline int64_t input_patience_ns(const struct outcome *first)
{
    return first->wall_ns + NS_PER_SECOND;
}
