#include "base/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static bool notes_suppressed;
static void (*hook)(void);

void message_make_room(void)
{
    if (hook)
        hook();
}

static void say(const char *format, va_list arguments)
{
    int cause = errno; // for %m
    message_make_room();
    fputs("luacpi: ", stderr);
    errno = cause;
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

#define SAY(format)                                                                                \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        say(format, arguments);                                                                    \
        va_end(arguments);                                                                         \
    } while (0)

void fail(const char *format, ...)
{
    SAY(format);
    exit(EXIT_LUACPI_FAILED);
}

void fail_with(int status, const char *format, ...)
{
    SAY(format);
    exit(status);
}

void note(const char *format, ...)
{
    if (!notes_suppressed)
        SAY(format);
}

void message_set_quiet(bool quiet)
{
    notes_suppressed = quiet;
}

void message_set_hook(void (*before_message)(void))
{
    hook = before_message;
}

void check_failed(const char *condition, const char *file, int line)
{
    fail("internal error at %s:%d: `%s` does not hold. This is a bug in luacpi.", file, line,
         condition);
}
