// luacpi's own threads. They block every signal, since those are the main thread's business.
#pragma once

#include <pthread.h>
#include <signal.h>

// As pthread_create.
static inline int background_start(pthread_t *thread, void *(*body)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
