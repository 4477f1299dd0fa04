#include "base/proc_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool proc_file_read(struct proc_file *file, const char *path_format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);

    ssize_t size = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        size = read(descriptor, file->text, sizeof file->text - 1);
        close(descriptor);
    }
    file->text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

long proc_status_field(int pid, const char *name)
{
    struct proc_file file;
    char label[NAME_MAX];
    snprintf(label, sizeof label, "\n%s:", name);
    proc_file_read(&file, "/proc/%d/status", pid);
    const char *found = strstr(file.text, label);
    return found ? strtol(found + strlen(label), NULL, 10) : 0;
}
