// The small text files of /proc and /sys.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/message.h"

// As open, with O_CLOEXEC.
int proc_open(int flags, const char *path_format, ...) PRINTF_LIKE(2);

enum { PROC_FILE_LIMIT = 4096 };

struct proc_file {
    char text[PROC_FILE_LIMIT]; // empty if the file cannot be read
};

bool proc_file_read(struct proc_file *file, const char *path_format, ...) PRINTF_LIKE(2);
// The same, from the start of a file that stays open.
bool proc_file_reread(struct proc_file *file, int descriptor);

// The value of one field of /proc/PID/status, such as "Tgid". It is empty if there is no such
// field. Fails if there is no such file.
bool proc_status_read(struct proc_file *value, pid_t pid, const char *name);
// The same, of a decimal field. 0 if it cannot be read.
long proc_status_field(pid_t pid, const char *name);

struct proc_stat {
    bool runnable;
    pid_t parent;
    int64_t minor_faults, major_faults;
    int64_t user_ticks, system_ticks;
};

// Of a thread, or with `tid` 0 of its whole process.
bool proc_stat_read(struct proc_stat *stat, pid_t pid, pid_t tid);
bool proc_stat_reread(struct proc_stat *stat, int descriptor);
