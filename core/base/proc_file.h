// The small text files of /proc and /sys.
#pragma once

#include "base/message.h"

enum { PROC_FILE_LIMIT = 4096 };

struct proc_file {
    char text[PROC_FILE_LIMIT]; // empty if the file cannot be read
};

bool proc_file_read(struct proc_file *file, const char *path_format, ...) PRINTF_LIKE(2);

// A decimal field of /proc/PID/status, such as "Tgid". 0 if it cannot be read.
long proc_status_field(int pid, const char *name);
