#include "cli/waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc_file.h"
#include "cli/descriptors.h"

#define PROCESSES "/proc/[0-9]*"

enum { MOST_POLLED = 1024, LINE_SIZE = 256 };

// A process or thread, by its folder in /proc, and what it is suspected of.
struct suspect {
    const char *folder;
    const struct stat *terminal;
    pid_t group;
};

static bool is_terminal(const struct suspect *suspect, long descriptor)
{
    char *path = format_text("%s/fd/%ld", suspect->folder, descriptor);
    struct stat status;
    bool same = stat(path, &status) == 0 && same_file(&status, suspect->terminal);
    free(path);
    return same;
}

// Reads from one of the thread's files. What cannot be read stays as it was.
static bool read_at(const struct suspect *suspect, const char *name, uint64_t offset, void *to,
                    size_t size)
{
    int descriptor = proc_open(O_RDONLY, "%s/%s", suspect->folder, name);
    if (descriptor < 0)
        return false;
    bool got = pread(descriptor, to, size, (off_t)offset) > 0;
    close(descriptor);
    return got;
}

static bool poll_includes(const struct suspect *suspect, uint64_t address, size_t count)
{
    struct pollfd polled[MOST_POLLED] = {0};
    count = MIN(count, COUNT_OF(polled));
    read_at(suspect, "mem", address, polled, count * sizeof *polled);
    for (size_t i = 0; i < count; i++)
        if (polled[i].events & POLLIN && is_terminal(suspect, polled[i].fd))
            return true;
    return false;
}

static bool select_includes(const struct suspect *suspect, uint64_t address, size_t count)
{
    fd_set readers = {0};
    read_at(suspect, "mem", address, &readers, sizeof readers);
    for (int descriptor = 0; descriptor < (int)MIN(count, FD_SETSIZE); descriptor++)
        if (FD_ISSET(descriptor, &readers) && is_terminal(suspect, descriptor))
            return true;
    return false;
}

static bool epoll_includes(const struct suspect *suspect, uint64_t epoll)
{
    static const char label[] = "tfd:";
    char *name = format_text("fdinfo/%d", (int)epoll);
    char text[MOST_POLLED * LINE_SIZE / 4] = "";
    read_at(suspect, name, 0, text, sizeof text - 1);
    free(name);
    for (char *line = strstr(text, label); line; line = strstr(line, label))
        if (is_terminal(suspect, strtol(line + strlen(label), &line, 10)))
            return true;
    return false;
}

static bool thread_polls(const struct suspect *suspect)
{
    char line[LINE_SIZE] = "", *rest;
    if (!read_at(suspect, "syscall", 0, line, sizeof line - 1))
        return false;
    long number = strtol(line, &rest, 10);
    uint64_t first = strtoull(rest, &rest, 0), second = strtoull(rest, &rest, 0);
    switch (number) {
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
        return poll_includes(suspect, first, second);
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
        return select_includes(suspect, second, first);
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        return epoll_includes(suspect, first);
    default:
        return false;
    }
}

// Whether `test` holds for any of the folders that an allocated pattern matches.
static bool any_match(char *pattern, struct suspect suspect, bool (*test)(const struct suspect *))
{
    glob_t matches;
    bool found = false;
    if (glob(pattern, GLOB_NOSORT, NULL, &matches) == 0) {
        for (size_t i = 0; i < matches.gl_pathc && !found; i++) {
            suspect.folder = matches.gl_pathv[i];
            found = test(&suspect);
        }
        globfree(&matches);
    }
    free(pattern);
    return found;
}

static pid_t pid_of(const struct suspect *process)
{
    return (pid_t)strtol(strrchr(process->folder, '/') + 1, NULL, 10);
}

static bool process_polls(const struct suspect *process)
{
    return pid_of(process) != getpid() && getsid(pid_of(process)) == getsid(0) &&
           any_match(format_text("%s/task/*", process->folder), *process, thread_polls);
}

bool program_is_reading(int terminal)
{
    // A blocked reader holds the terminal's read lock, which even an empty read has to take.
    char nothing;
    return read(terminal, &nothing, 0) < 0 && errno == EAGAIN;
}

bool program_waits_for(int terminal)
{
    if (program_is_reading(terminal))
        return true;
    struct stat status;
    return fstat(terminal, &status) == 0 &&
           any_match(format_text(PROCESSES), (struct suspect){.terminal = &status}, process_polls);
}

// 0 if there is none.
static pid_t parent_of(pid_t pid)
{
    struct proc_stat stat;
    return proc_stat_read(&stat, pid, 0) ? stat.parent : 0;
}

static bool is_descendant_in_group(const struct suspect *process)
{
    if (getpgid(pid_of(process)) != process->group)
        return false;
    pid_t ancestor = pid_of(process);
    while (ancestor && ancestor != getpid())
        ancestor = parent_of(ancestor);
    return ancestor;
}

bool program_owns_group(pid_t group)
{
    return any_match(format_text(PROCESSES), (struct suspect){.group = group},
                     is_descendant_in_group);
}
