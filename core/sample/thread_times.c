// The files stay open, since they are read at every tick.
#include "sample/thread_times.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

// Fields of /proc/PID/stat, numbered as in proc(5).
enum { STATE = 3, MINOR_FAULTS = 10, MAJOR_FAULTS = 12, USER_TIME = 14, SYSTEM_TIME = 15 };
enum { TEXT_LIMIT = 512 };

static int open_file(pid_t pid, pid_t tid, const char *name)
{
    char *path = format_text("/proc/%d/task/%d/%s", pid, tid, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
    return descriptor;
}

void thread_times_open(struct thread_times *times, pid_t pid, pid_t tid)
{
    times->schedstat = open_file(pid, tid, "schedstat");
    times->stat = open_file(pid, tid, "stat");
}

void thread_times_close(struct thread_times *times)
{
    close(times->schedstat);
    close(times->stat);
}

static char *read_text(int descriptor, char text[TEXT_LIMIT])
{
    ssize_t size = pread(descriptor, text, TEXT_LIMIT - 1, 0);
    text[size > 0 ? size : 0] = '\0';
    return text;
}

static void read_numbers(char *text, int64_t *numbers, size_t count)
{
    for (size_t index = 0; index < count; index++)
        numbers[index] = strtoll(text, &text, 10);
}

bool thread_times_read_schedule(struct thread_times *times)
{
    char text[TEXT_LIMIT];
    int64_t fields[3];
    read_numbers(read_text(times->schedstat, text), fields, COUNT_OF(fields));
    if (!fields[2])
        return false;
    times->run_ns = fields[0];
    times->turns = fields[2];
    return true;
}

bool thread_times_read_state(struct thread_times *times)
{
    char text[TEXT_LIMIT];
    char *name_end = strrchr(read_text(times->stat, text), ')');
    if (!name_end || strlen(name_end) < strlen(") R "))
        return false;
    int64_t fields[SYSTEM_TIME + 1];
    read_numbers(name_end + strlen(") R "), fields + STATE + 1, SYSTEM_TIME - STATE);
    times->runnable = name_end[2] == 'R';
    times->faults = fields[MINOR_FAULTS] + fields[MAJOR_FAULTS];
    times->user_ns = fields[USER_TIME] * thread_times_step_ns();
    times->system_ns = fields[SYSTEM_TIME] * thread_times_step_ns();
    return true;
}

int64_t task_faults(pid_t pid, pid_t tid)
{
    char *path =
        tid ? format_text("/proc/%d/task/%d/stat", pid, tid) : format_text("/proc/%d/stat", pid);
    struct thread_times times = {.stat = open(path, O_RDONLY | O_CLOEXEC), .faults = -1};
    free(path);
    if (times.stat >= 0) {
        thread_times_read_state(&times);
        close(times.stat);
    }
    return times.faults;
}

int64_t thread_times_step_ns(void)
{
    return NS_PER_SECOND / sysconf(_SC_CLK_TCK);
}
