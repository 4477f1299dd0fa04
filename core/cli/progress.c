// The program writes to the terminal directly, at any moment. So the line takes the bottom row and
// shrinks the scrolling region to the rows above it, where the program's output cannot meet it.
#include "cli/progress.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/channel.h"
#include "cli/pump.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define FREE_ROW_BELOW "\033D\033[A" // scrolls if need be, and keeps the column
#define SCROLL_DOWN_TO "\033[1;%dr"
#define SCROLL_ALL "\033[r"
#define BOTTOM_ROW "\033[9999;1H"
#define ERASE_REST "\033[K"
#define UNWRAPPED_DIM(text) "\033[?7l\033[0;2m" text "\033[0m\033[?7h"

enum { FIRST_TICK_MS = 500, TICK_MS = 100, FEWEST_ROWS = 3, LINE_SIZE = 256 };

static struct {
    struct pump pump;
    pthread_mutex_t lock;
    char phase[LINE_SIZE / 2];
    bool program_writes;
    int64_t phase_started_ns;
    struct sigaction usual_actions[NSIG];
    volatile sig_atomic_t shown;
    volatile sig_atomic_t rows; // of the terminal, if the line is on the last one
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

// One write, which the terminal keeps in one piece.
static void emit(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        progress.shown = false;
}

static void erase(void)
{
    if (progress.shown)
        emit(progress.rows ? SAVE_CURSOR SCROLL_ALL BOTTOM_ROW ERASE_REST RESTORE_CURSOR
                           : ERASE_REST);
    progress.shown = false;
}

// Not in the background, nor over an editor or a pager.
static bool terminal_is_free(void)
{
    return terminal_is_ours(STDERR_FILENO) && terminal_reads_lines(STDERR_FILENO);
}

static void draw(void)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    // On a terminal of unknown size the line can only go at the cursor.
    int rows = size.ws_row >= FEWEST_ROWS ? size.ws_row : 0;
    bool possible = terminal_is_free() && (rows || !progress.program_writes);
    if (!possible || rows != progress.rows)
        erase();
    if (!possible)
        return;

    char line[LINE_SIZE];
    if (rows && !progress.shown) {
        snprintf(line, sizeof line, FREE_ROW_BELOW SAVE_CURSOR SCROLL_DOWN_TO RESTORE_CURSOR,
                 rows - 1);
        emit(line);
    }
    progress.rows = rows;
    progress.shown = true;
    snprintf(line, sizeof line,
             SAVE_CURSOR "%s" UNWRAPPED_DIM("luacpi: %s, %.1f s" ERASE_REST) RESTORE_CURSOR,
             rows ? BOTTOM_ROW : "", progress.phase,
             (double)(now_ns() - progress.phase_started_ns) / NS_PER_SECOND);
    emit(line);
}

static void locked(void (*action)(void))
{
    pthread_mutex_lock(&progress.lock);
    action();
    pthread_mutex_unlock(&progress.lock);
}

static void *tick(__attribute__((unused)) void *argument)
{
    for (int pause_ms = FIRST_TICK_MS; pump_wait(&progress.pump, -1, 0, pause_ms);) {
        locked(draw);
        pause_ms = TICK_MS;
    }
    return NULL;
}

static void erase_for_message(void)
{
    locked(erase);
}

// A signal that stops or ends luacpi must hand the shell a whole screen.
static void erase_for_signal(int number, siginfo_t *details, void *context)
{
    int cause = errno;
    erase();
    const struct sigaction *usual = &progress.usual_actions[number];
    if (usual->sa_flags & SA_SIGINFO) {
        usual->sa_sigaction(number, details, context);
    } else {
        struct sigaction ours;
        sigaction(number, usual, &ours);
        raise(number);
        sigaction(number, &ours, NULL);
    }
    errno = cause;
}

static void start(void)
{
    static const int signals[] = {SIGTSTP, SIGINT, SIGQUIT, SIGTERM};
    struct sigaction ours = {.sa_sigaction = erase_for_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_NODEFER};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction *usual = &progress.usual_actions[signals[i]];
        if (sigaction(signals[i], NULL, usual) == 0 && usual->sa_handler != SIG_IGN)
            sigaction(signals[i], &ours, NULL);
    }
    message_set_hook(erase_for_message);
    pump_start(&progress.pump, tick, NULL);
}

void progress_show(const char *phase, bool program_writes)
{
    const char *terminal_type = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal_type && strcmp(terminal_type, "dumb") == 0))
        return;
    pthread_mutex_lock(&progress.lock);
    if (program_writes && !progress.rows)
        erase();
    snprintf(progress.phase, sizeof progress.phase, "%s", phase);
    progress.program_writes = program_writes;
    progress.phase_started_ns = now_ns();
    pthread_mutex_unlock(&progress.lock);
    if (!progress.pump.running)
        start();
}

void progress_end(void)
{
    pump_stop(&progress.pump);
    erase();
}
