// Side effects through sockets: reaching any host or service but the program's own.
#pragma once

#include "tracee/tracee.h"

// Empty when zeroed.
struct network_watch {
    struct map own_sockets; // by inode: those that the program bound or listens on
    struct map own_names;   // of its Unix sockets
    struct map harmless;    // local ports that turned out to be its own
    char *effect;
};

// Returns false if the call has nothing to do with sockets.
bool network_see_call(struct network_watch *watch, struct thread *thread,
                      const struct syscall *call);

// Frees the watch. Returns NULL, or an allocated text such as "contacted 10.0.0.1 port 80".
char *network_finish(struct network_watch *watch);
