// A thread that moves data, or keeps time, while the main thread traces the program.
#pragma once

#include <pthread.h>
#include <stdbool.h>

struct pump {
    pthread_t thread;
    int stop; // readable once the thread is to end
    bool running;
};

enum { PUMP_FOREVER = -1, PUMP_BUFFER_SIZE = 1 << 16 };

// The thread has every signal blocked.
void pump_start(struct pump *pump, void *(*body)(void *), void *argument);
// Waits for the thread to end. Does nothing if it is not running.
void pump_stop(struct pump *pump);

// For the thread: waits for poll `events` on a descriptor (-1 for none), or for the time to pass.
// Returns false when the thread is to end.
bool pump_wait(const struct pump *pump, int descriptor, short events, int milliseconds);
