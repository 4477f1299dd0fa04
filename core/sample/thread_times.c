// The files stay open, since they are read at every tick.
#include "sample/thread_times.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/proc_file.h"

void thread_times_open(struct thread_times *times, pid_t pid, pid_t tid)
{
    times->schedstat = proc_open(O_RDONLY, "/proc/%d/task/%d/schedstat", pid, tid);
    times->stat = proc_open(O_RDONLY, "/proc/%d/task/%d/stat", pid, tid);
}

void thread_times_close(struct thread_times *times)
{
    close(times->schedstat);
    close(times->stat);
}

bool thread_times_read_schedule(struct thread_times *times)
{
    enum { RUN, WAIT, TURNS, FIELD_COUNT };
    struct proc_file file;
    proc_file_reread(&file, times->schedstat);
    int64_t fields[FIELD_COUNT];
    char *next = file.text;
    for (int field = 0; field < FIELD_COUNT; field++)
        fields[field] = strtoll(next, &next, 10);
    if (!fields[TURNS])
        return false;
    times->run_ns = fields[RUN];
    times->turns = fields[TURNS];
    return true;
}

bool thread_times_read_state(struct thread_times *times)
{
    struct proc_stat stat;
    if (!proc_stat_reread(&stat, times->stat))
        return false;
    times->runnable = stat.runnable;
    times->faults = stat.minor_faults + stat.major_faults;
    times->user_ns = stat.user_ticks * thread_times_step_ns();
    times->system_ns = stat.system_ticks * thread_times_step_ns();
    return true;
}

int64_t task_faults(pid_t pid, pid_t tid)
{
    struct proc_stat stat;
    return proc_stat_read(&stat, pid, tid) ? stat.minor_faults + stat.major_faults : -1;
}

int64_t thread_times_step_ns(void)
{
    return NS_PER_SECOND / sysconf(_SC_CLK_TCK);
}
