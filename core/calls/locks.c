#include "calls/locks.h"

#include <fnmatch.h>

#include "base/text.h"
#include "calls/call_stubs.h"

static const struct {
    const char *pattern;
    enum lock_action action;
} lock_functions[] = {
    {"pthread_@(mutex|rwlock)_unlock", LOCK_RELEASES},
    {"pthread_@(mutex|rwlock)_try?(rd|wr)lock", LOCK_TRIES},
    {"pthread_@(mutex|rwlock)_?(timed|clock)?(rd|wr)lock", LOCK_TAKES},
    {"pthread_cond_?(timed|clock)wait", LOCK_SUSPENDS},
};

struct wrapping {
    const struct probe_client *client;
    struct thread *thread;
    const struct image *image;
    struct map done; // addresses
    char *missed;
};

static void wrap(void *context, const struct named_function *function)
{
    struct wrapping *wrapping = context;
    if (!starts_with(function->name, "pthread_"))
        return;
    for (size_t index = 0; index < COUNT_OF(lock_functions); index++)
        if (fnmatch(lock_functions[index].pattern, function->name, FNM_EXTMATCH) == 0 &&
            !map_slot(&wrapping->done, function->address, 0)->number++ && !wrapping->missed &&
            !probe_wrap(wrapping->client, wrapping->thread,
                        wrapping->image->bias + function->address, lock_begin, lock_end,
                        lock_functions[index].action))
            wrapping->missed = format_text("%s", function->name);
}

char *locks_wrap(const struct probe_client *client, struct thread *thread,
                 const struct image *image)
{
    struct wrapping wrapping = {client, thread, image, .missed = NULL};
    functions_each(image->module, wrap, &wrapping);
    map_free(&wrapping.done);
    return wrapping.missed;
}
