// The program writes to the terminal directly, at any moment. So the line takes the bottom row and
// shrinks the scrolling region to the rows above it, where the program's output cannot meet it.
#include "cli/progress.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "cli/channel.h"
#include "cli/pump.h"
#include "tracee/job.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define FREE_ROW_BELOW "\033D\033[A" // scrolls if need be, and keeps the column
#define SCROLL_DOWN_TO "\033[1;%dr"
#define SCROLL_ALL "\033[r"
#define BOTTOM_ROW "\033[9999;1H"
#define ERASE_REST "\033[K"
#define UNWRAPPED_DIM(text) "\033[?7l\033[0;2m" text "\033[0m\033[?7h"

enum { FIRST_TICK_MS = 500, TICK_MS = 100, FEWEST_ROWS = 3, LINE_SIZE = 256 };
enum { FIRST_LOG_MS = 3000, LONGEST_LOG_MS = 60000 };

static struct {
    struct pump pump;
    pthread_mutex_t lock; // recursive, since a signal handler may erase the line
    char phase[LINE_SIZE / 4];
    bool program_writes;
    int64_t phase_started_ns;
    const struct count_status *count;
    volatile sig_atomic_t shown;
    volatile sig_atomic_t rows; // of the terminal, if the line is on the last one
} progress = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};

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
    return !job_is_stopped() && terminal_is_ours(STDERR_FILENO) &&
           terminal_reads_lines(STDERR_FILENO);
}

struct description {
    char text[LINE_SIZE * 3 / 4];
};

static struct description describe(void)
{
    struct description line;
    int used = snprintf(line.text, sizeof line.text, "%s, %.1f s", progress.phase,
                        (double)(now_ns() - progress.phase_started_ns) / NS_PER_SECOND);
    const struct count_status *count = progress.count;
    if (count && count->slow_engine)
        snprintf(line.text + used, sizeof line.text - used,
                 ", %" PRId64 " instructions so far by the %s engine", count->executed,
                 count->slow_engine);
    return line;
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
             SAVE_CURSOR "%s" UNWRAPPED_DIM("luacpi: %s" ERASE_REST) RESTORE_CURSOR,
             rows ? BOTTOM_ROW : "", describe().text);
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

// Off a terminal there is no line to redraw, so a run that was not expected to be slow writes new
// ones.
static void *log_slow_count(__attribute__((unused)) void *argument)
{
    for (int pause_ms = FIRST_LOG_MS; pump_wait(&progress.pump, -1, 0, pause_ms);) {
        pthread_mutex_lock(&progress.lock);
        if (progress.count && progress.count->refusal)
            note("%s", describe().text);
        pthread_mutex_unlock(&progress.lock);
        pause_ms = MIN(pause_ms * 2, LONGEST_LOG_MS);
    }
    return NULL;
}

void progress_show(const char *phase, bool program_writes, const struct count_status *count)
{
    pthread_mutex_lock(&progress.lock);
    if (program_writes && !progress.rows)
        erase();
    snprintf(progress.phase, sizeof progress.phase, "%s", phase);
    progress.program_writes = program_writes;
    progress.count = count;
    progress.phase_started_ns = now_ns();
    pthread_mutex_unlock(&progress.lock);
    if (progress.pump.running)
        return;
    const char *terminal_type = getenv("TERM");
    bool redraws = isatty(STDERR_FILENO) && !(terminal_type && strcmp(terminal_type, "dumb") == 0);
    message_set_hook(erase_for_message);
    pump_start(&progress.pump, redraws ? tick : log_slow_count, NULL);
}

void progress_end(void)
{
    pump_stop(&progress.pump);
    erase();
}
