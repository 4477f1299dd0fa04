#include "base/proc_file.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

__attribute__((format(printf, 2, 0))) static int open_formatted(int flags, const char *path_format,
                                                                va_list arguments)
{
    char path[PATH_MAX];
    vsnprintf(path, sizeof path, path_format, arguments);
    return open(path, flags | O_CLOEXEC);
}

int proc_open(int flags, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    int descriptor = open_formatted(flags, path_format, arguments);
    va_end(arguments);
    return descriptor;
}

bool proc_file_reread(struct proc_file *file, int descriptor)
{
    ssize_t size = descriptor < 0 ? 0 : pread(descriptor, file->text, sizeof file->text - 1, 0);
    file->text[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool proc_file_read(struct proc_file *file, const char *path_format, ...)
{
    va_list arguments;
    va_start(arguments, path_format);
    int descriptor = open_formatted(O_RDONLY, path_format, arguments);
    va_end(arguments);
    bool was_read = proc_file_reread(file, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return was_read;
}

// This file is not always small: it lists every group that the user is in.
bool proc_status_read(struct proc_file *value, pid_t pid, const char *name)
{
    value->text[0] = '\0';
    int descriptor = proc_open(O_RDONLY, "/proc/%d/status", pid);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (!file)
        return false;
    char *line = NULL;
    bool was_read = false;
    for (size_t room = 0; !value->text[0] && getline(&line, &room, file) > 0; was_read = true)
        if (starts_with(line, name) && line[strlen(name)] == ':')
            snprintf(value->text, sizeof value->text, "%s", line + strlen(name) + 1);
    free(line);
    fclose(file);
    return was_read;
}

long proc_status_field(pid_t pid, const char *name)
{
    struct proc_file value;
    proc_status_read(&value, pid, name);
    return strtol(value.text, NULL, 10);
}

// The state and the numbers follow the program's name, which may hold anything.
static bool parse_stat(struct proc_stat *stat, struct proc_file *file)
{
    // As proc(5) numbers them.
    enum { PARENT = 4, MINOR_FAULTS = 10, MAJOR_FAULTS = 12, USER_TIME = 14, SYSTEM_TIME = 15 };
    char *name_end = strrchr(file->text, ')');
    if (!name_end || strlen(name_end) < strlen(") R "))
        return false;
    int64_t fields[SYSTEM_TIME + 1];
    char *next = name_end + strlen(") R ");
    for (int field = PARENT; field <= SYSTEM_TIME; field++)
        fields[field] = strtoll(next, &next, 10);
    *stat = (struct proc_stat){.runnable = starts_with(name_end, ") R"),
                               .parent = (pid_t)fields[PARENT],
                               .minor_faults = fields[MINOR_FAULTS],
                               .major_faults = fields[MAJOR_FAULTS],
                               .user_ticks = fields[USER_TIME],
                               .system_ticks = fields[SYSTEM_TIME]};
    return true;
}

bool proc_stat_read(struct proc_stat *stat, pid_t pid, pid_t tid)
{
    struct proc_file file;
    if (tid)
        proc_file_read(&file, "/proc/%d/task/%d/stat", pid, tid);
    else
        proc_file_read(&file, "/proc/%d/stat", pid);
    return parse_stat(stat, &file);
}

bool proc_stat_reread(struct proc_stat *stat, int descriptor)
{
    struct proc_file file;
    return proc_file_reread(&file, descriptor) && parse_stat(stat, &file);
}
