// What luacpi itself says, on standard error.
#pragma once

#include <stdbool.h>

enum { EXIT_LUACPI_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

// Bad input, or the machine's refusal. The text names the cause and the way out.
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void fail_with(int status, const char *format, ...) PRINTF_LIKE(2);

// Advice that --quiet suppresses.
void note(const char *format, ...) PRINTF_LIKE(1);
void message_set_quiet(bool quiet);

// Runs before any message, so that a progress line can get out of the way.
void message_set_hook(void (*before_message)(void));
void message_make_room(void); // runs it

// A bug of ours. Stays on in release builds.
#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __FILE__, __LINE__))
_Noreturn void check_failed(const char *condition, const char *file, int line);
