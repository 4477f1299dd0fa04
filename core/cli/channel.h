// The pipes, sockets and pseudo-terminals that stand in for the program's own.
#pragma once

#include <stdbool.h>

// Which of the poll events, or errors, a descriptor has right now.
int events_now(int descriptor, short events);

// Makes a pipe or a pair of sockets, close-on-exec, of which the program is to get `theirs`.
// Our end does not block. `flags` are those of the descriptor that theirs stands in for.
struct channel {
    int ours, theirs;
};
struct channel channel_open(bool socket, bool program_reads, int flags);

// The same with a pseudo-terminal that has the settings and size of the terminal `model`.
struct channel channel_open_terminal(int model);

// Opens the program's side of such a terminal again.
int terminal_other_side(int ours, int flags);

void terminal_copy_size(int from, int to);
bool terminal_reads_lines(int terminal); // rather than single keys
bool terminal_is_ours(int terminal);     // luacpi is not in its background

// Closes a descriptor unless it is -1, which it then becomes.
void close_once(int *descriptor);
