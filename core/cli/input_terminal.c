// Input from a terminal. The program reads a pseudo-terminal in EXTPROC mode, which passes bytes on
// untouched and tells us when its settings change. We copy those to the real terminal, which so
// goes on echoing, editing lines and sending signals. Input is taken from it only when the program
// wants some, so what is typed ahead for the shell stays there. Later runs get the same pieces.
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc_file.h"
#include "cli/channel.h"
#include "cli/pump.h"
#include "cli/stream.h"
#include "cli/waiting.h"
#include "tracee/job.h"

enum {
    LONGEST_LINE = 4095, // that a terminal holds
    LONGEST_PAUSE_MS = 32,
    // A program that polls without ever waiting gets its input this late.
    UNCLAIMED_NS = 250 * NS_PER_MS,
};

struct piece {
    int64_t after_ns; // from the start of the run
    char *bytes;
    size_t size;
};

struct relay {
    int real;
    struct channel channel;
    int probe; // the program's side again, with flags of our own
    struct pump pump;
    int64_t started_ns, patience_ns;
    struct termios initial;
    bool settings_pending; // changed by the program, but not yet on the real terminal
    bool polls_for_keys;
    VEC(struct piece) typed;
};

static bool in_foreground(const struct relay *relay)
{
    return terminal_is_ours(relay->real) || program_owns_group(tcgetpgrp(relay->real));
}

// Also undoes a program's clearing of EXTPROC.
static struct termios program_settings(const struct relay *relay)
{
    struct termios settings = {0};
    if (tcgetattr(relay->probe, &settings) == 0 && !(settings.c_lflag & EXTPROC)) {
        settings.c_lflag |= EXTPROC;
        tcsetattr(relay->probe, TCSANOW, &settings);
    }
    settings.c_lflag &= ~EXTPROC;
    return settings;
}

// Takes the notices and the output that come from the program's side. `echo` gets the output.
static void hear_program(struct relay *relay, int echo)
{
    char packet[LONGEST_LINE];
    ssize_t size;
    while ((size = read(relay->channel.ours, packet, sizeof packet)) > 0) {
        if (packet[0] & TIOCPKT_IOCTL)
            relay->settings_pending = true;
        else if (packet[0] == TIOCPKT_DATA && echo >= 0 && write(echo, packet + 1, size - 1) < 0)
            echo = -1;
    }
}

// Also runs before the job stops, to leave the terminal as the program's SIGTSTP handler set it.
static void match_terminals(void *argument)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct relay *relay = argument;
    pthread_mutex_lock(&lock);
    hear_program(relay, relay->real);
    if (relay->settings_pending && in_foreground(relay)) {
        struct termios settings = program_settings(relay);
        tcsetattr(relay->real, TCSANOW, &settings);
        relay->settings_pending = false;
    }
    // The program may have copied the settings itself, EXTPROC and all.
    struct termios real;
    if (tcgetattr(relay->real, &real) == 0 && real.c_lflag & EXTPROC && in_foreground(relay)) {
        real.c_lflag &= ~EXTPROC;
        tcsetattr(relay->real, TCSANOW, &real);
    }
    terminal_copy_size(relay->real, relay->probe);
    pthread_mutex_unlock(&lock);
}

// The kernel would do this if the program were reading its controlling terminal.
static void stop_background_reader(const struct relay *relay)
{
    if (!job_is_stopped() && program_is_reading(relay->probe) && !in_foreground(relay))
        kill(0, SIGTTIN);
}

// Polling the terminal also completes our earlier writes, which the kernel delivers in its own
// time.
static bool has_unread_input(const struct relay *relay)
{
    return events_now(relay->probe, POLLIN);
}

// A program that asks for single keys, or for reads that never block, may not be seen to wait.
static bool wants_input(const struct relay *relay)
{
    return !terminal_reads_lines(relay->probe) ||
           fcntl(relay->channel.theirs, F_GETFL) & O_NONBLOCK || program_waits_for(relay->probe);
}

// Curses asks for single keys through standard output, and may then poll without waiting. But a
// pager does the same and reads /dev/tty. So keys are ours only once nobody else has taken them.
static bool keys_are_unclaimed(struct relay *relay, int64_t typed_ns)
{
    if (terminal_reads_lines(relay->real) || !isatty(STDOUT_FILENO))
        return relay->polls_for_keys = false;
    relay->polls_for_keys |= now_ns() - typed_ns > UNCLAIMED_NS;
    return relay->polls_for_keys;
}

// Only the foreground may read. If the program is a shell, it has put luacpi in the background.
static ssize_t read_real(const struct relay *relay, char *line, size_t size)
{
    bool borrowed = !terminal_is_ours(relay->real);
    pid_t owner = tcgetpgrp(relay->real);
    if (borrowed)
        tcsetpgrp(relay->real, getpgrp());
    ssize_t got = events_now(relay->real, POLLIN) ? read(relay->real, line, size) : -1;
    if (borrowed)
        tcsetpgrp(relay->real, owner);
    return got;
}

static bool give(const struct relay *relay, const struct piece *piece)
{
    return write(relay->channel.ours, piece->bytes, piece->size) > 0;
}

static bool relay_piece(struct relay *relay)
{
    char line[LONGEST_LINE];
    ssize_t size = read_real(relay, line, sizeof line);
    if (size < 0 || (size == 0 && !terminal_reads_lines(relay->real)))
        return false;
    // Under EXTPROC, the end-of-file character on its own reads as an end of file.
    if (size == 0)
        line[size++] = (char)program_settings(relay).c_cc[VEOF];
    VEC_PUSH(&relay->typed, (struct piece){now_ns() - relay->started_ns,
                                           memcpy(allocate(size), line, size), size});
    return give(relay, &VEC_LAST(&relay->typed));
}

static int longer_pause(int pause_ms)
{
    return MIN(pause_ms * 2, LONGEST_PAUSE_MS);
}

static void *run_relay(void *argument)
{
    struct relay *relay = argument;
    int pause_ms = 1;
    int64_t typed_ns = 0; // since when input has been waiting
    for (bool stopping = false; !stopping;) {
        int events = events_now(relay->real, POLLIN);
        if (events & (POLLHUP | POLLERR)) {
            close_once(&relay->channel.ours);
            break;
        }
        if (!events || !typed_ns)
            typed_ns = events ? now_ns() : 0;
        bool relayed = events && !has_unread_input(relay) && in_foreground(relay) &&
                       (wants_input(relay) || keys_are_unclaimed(relay, typed_ns)) &&
                       relay_piece(relay);
        if (relayed)
            typed_ns = 0;
        pause_ms = relayed || !events ? 1 : longer_pause(pause_ms);
        struct pollfd watched[] = {{.fd = relay->pump.stop, .events = POLLIN},
                                   {.fd = relay->channel.ours, .events = POLLIN},
                                   {.fd = events ? -1 : relay->real, .events = POLLIN}};
        poll(watched, COUNT_OF(watched), events ? pause_ms : LONGEST_PAUSE_MS);
        stopping = watched[0].revents;
        match_terminals(relay);
        stop_background_reader(relay);
    }
    return NULL;
}

static void *run_replay(void *argument)
{
    struct relay *relay = argument;
    size_t next = 0;
    for (int pause_ms = 1; pump_wait(&relay->pump, relay->channel.ours, POLLIN, pause_ms);) {
        hear_program(relay, -1);
        program_settings(relay);
        pause_ms = longer_pause(pause_ms);
        int64_t elapsed_ns = now_ns() - relay->started_ns;
        if (has_unread_input(relay))
            continue;
        if (next < relay->typed.count) {
            const struct piece *piece = &relay->typed.items[next];
            bool overdue = elapsed_ns > piece->after_ns + UNCLAIMED_NS;
            if ((overdue || wants_input(relay)) && give(relay, piece)) {
                next++;
                pause_ms = 1;
            }
        } else if (elapsed_ns > relay->patience_ns && wants_input(relay)) {
            close_once(&relay->channel.ours);
            break;
        }
    }
    return NULL;
}

// Another reader may take the input between our poll and our read. After `su` the terminal cannot
// be opened anew, and we must run that risk.
static int reopen_without_blocking(int terminal)
{
    int again = proc_open(O_RDWR | O_NOCTTY | O_NONBLOCK, "/proc/self/fd/%d", terminal);
    return again >= 0 ? again : terminal;
}

static int begin_run(struct stream *stream, const struct outcome *first)
{
    struct relay *relay = stream->state;
    relay->real = first ? stream->original : reopen_without_blocking(stream->original);
    relay->channel = channel_open_terminal(relay->real);
    relay->probe = terminal_other_side(relay->channel.ours, O_NONBLOCK);
    if (first) {
        tcsetattr(relay->probe, TCSANOW, &relay->initial);
        relay->patience_ns = input_patience_ns(first);
    }
    relay->initial = program_settings(relay);
    ioctl(relay->channel.ours, TIOCPKT, &(int){1});
    relay->settings_pending = false;
    relay->started_ns = now_ns();
    job_set_stop_hook(first ? NULL : match_terminals, relay);
    pump_start(&relay->pump, first ? run_replay : run_relay, relay);
    return relay->channel.theirs;
}

static const char *end_run(struct stream *stream,
                           __attribute__((unused)) const struct outcome *first)
{
    struct relay *relay = stream->state;
    pump_stop(&relay->pump);
    job_set_stop_hook(NULL, NULL);
    if (relay->real != stream->original)
        close(relay->real);
    close(relay->probe);
    close(relay->channel.theirs);
    close_once(&relay->channel.ours);
    return NULL;
}

static void release(struct stream *stream)
{
    struct relay *relay = stream->state;
    VEC_EACH (piece, &relay->typed)
        free(piece->bytes);
    VEC_FREE(&relay->typed);
}

const struct stream_kind terminal_input = {sizeof(struct relay), begin_run, end_run, release};
