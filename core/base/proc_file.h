// The small text files of /proc and /sys.
#pragma once

#include "base/message.h"

enum { PROC_FILE_LIMIT = 4096 };

struct proc_file {
    char text[PROC_FILE_LIMIT]; // empty if the file cannot be read
};

bool proc_file_read(struct proc_file *file, const char *path_format, ...) PRINTF_LIKE(2);
