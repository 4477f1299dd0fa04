#include "cli/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

static descriptor_list inherited;

// Visits, in ascending order, each descriptor that exec would leave open.
static void each_inheritable(void (*visit)(int number))
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return; // reports need no /proc, and recording will say that it does
    for (struct dirent *entry; (entry = readdir(folder));) {
        int number = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && fcntl(number, F_GETFD) == 0)
            visit(number);
    }
    closedir(folder);
}

static void remember(int number)
{
    struct descriptor descriptor = {.number = number, .flags = fcntl(number, F_GETFL)};
    if (fstat(number, &descriptor.status) == 0)
        VEC_PUSH(&inherited, descriptor);
}

void descriptors_note_inherited(void)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/", O_PATH | O_CLOEXEC); // takes the lowest free number, and refuses all I/O
    each_inheritable(remember);
}

const descriptor_list *descriptors_inherited(void)
{
    return &inherited;
}

static void hide_if_own(int number)
{
    VEC_EACH (descriptor, &inherited)
        if (descriptor->number == number)
            return;
    fcntl(number, F_SETFD, FD_CLOEXEC);
}

void descriptors_hide_own(void)
{
    each_inheritable(hide_if_own);
}
