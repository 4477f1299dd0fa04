// Decodes the watched system calls for effects_files.c and effects_network.c.
#include "cli/effects.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "cli/effects_files.h"
#include "cli/effects_network.h"

struct effects {
    struct syscall_watcher watcher;
    struct file_watch files;
    struct network_watch network;
};

static const long watched_calls[] = {
#ifdef SYS_open
    SYS_open,    SYS_creat,   SYS_unlink,    SYS_rmdir,    SYS_rename,    SYS_mkdir,
    SYS_mknod,   SYS_link,    SYS_symlink,
#endif
    SYS_openat,  SYS_openat2, SYS_unlinkat,  SYS_renameat, SYS_renameat2, SYS_mkdirat,
    SYS_mknodat, SYS_linkat,  SYS_symlinkat, SYS_truncate, SYS_ftruncate, SYS_bind,
    SYS_listen,  SYS_connect, SYS_sendto,    SYS_sendmsg,  SYS_sendmmsg,
};

#define HERE ((uint64_t)AT_FDCWD)

// Rewrites the calls that newer architectures lack as their successors.
static struct syscall modern_form(const struct syscall *call)
{
    const uint64_t *given = call->arguments;
    switch (call->number) {
#ifdef SYS_open
    case SYS_open:
        return (struct syscall){SYS_openat, {HERE, given[0], given[1]}};
    case SYS_creat:
        return (struct syscall){SYS_openat, {HERE, given[0], O_WRONLY | O_CREAT | O_TRUNC}};
    case SYS_unlink:
    case SYS_rmdir:
        return (struct syscall){SYS_unlinkat, {HERE, given[0]}};
    case SYS_rename:
        return (struct syscall){SYS_renameat2, {HERE, given[0], HERE, given[1]}};
    case SYS_mkdir:
        return (struct syscall){SYS_mkdirat, {HERE, given[0]}};
    case SYS_mknod:
        return (struct syscall){SYS_mknodat, {HERE, given[0]}};
    case SYS_link:
    case SYS_symlink:
        return (struct syscall){SYS_symlinkat, {given[0], HERE, given[1]}};
#endif
    case SYS_renameat:
        return (struct syscall){SYS_renameat2, {given[0], given[1], given[2], given[3]}};
    default:
        return *call;
    }
}

// A path by which we reach what the thread names, or NULL. Its own descriptors are left out: what
// it opened was seen then, and later runs get stand-ins for what it inherited.
static char *path_argument(struct thread *thread, uint64_t folder, remote_address address)
{
    char *name = thread_read_string(thread, address), *path = NULL;
    if (!name || starts_with(name, "/proc/") || starts_with(name, "/dev/fd/") ||
        starts_with(name, "/dev/std"))
        path = NULL;
    else if (name[0] == '/')
        path = format_text("%s", name);
    else if ((int)folder == AT_FDCWD)
        path = format_text("/proc/%d/cwd/%s", thread->tid, name);
    else
        path = format_text("/proc/%d/fd/%d/%s", thread->tid, (int)folder, name);
    free(name);
    return path;
}

// System calls do not show how a program takes "it exists already". For common tools we know.
static enum creation creation_by(const struct thread *thread, enum creation otherwise)
{
    char *path = format_text("/proc/%d/cmdline", thread->tid), *word = NULL;
    FILE *words = fopen(path, "re");
    size_t room = 0;
    enum creation creation = otherwise;
    if (words && getdelim(&word, &room, '\0', words) > 0) {
        const char *tool = basename(word);
        if (!strcmp(tool, "cp") || !strcmp(tool, "install") || !strcmp(tool, "tar"))
            creation = CREATES_OR_REPLACES;
        if (!strcmp(tool, "mkdir"))
            creation = CREATES_ONLY;
        for (bool is_mkdir = !strcmp(tool, "mkdir");
             is_mkdir && getdelim(&word, &room, '\0', words) > 0;)
            if (word[0] == '-' && strchr(word, 'p'))
                creation = CREATES_OR_REPLACES;
    }
    if (words)
        fclose(words);
    free(word);
    free(path);
    return creation;
}

static void see_open(struct file_watch *files, const struct thread *thread, const char *path,
                     int flags)
{
    if (flags & O_CREAT && flags & O_EXCL)
        files_see_create(files, path, creation_by(thread, CREATES_ONLY));
    else
        files_see_open(files, path, flags);
}

// The path that a call acts on first, or NULL.
static char *subject_of(struct thread *thread, const struct syscall *call)
{
    const uint64_t *given = call->arguments;
    switch (call->number) {
    case SYS_ftruncate:
        return format_text("/proc/%d/fd/%d", thread->tid, (int)given[0]);
    case SYS_truncate:
        return path_argument(thread, AT_FDCWD, given[0]);
    case SYS_symlinkat:
        return path_argument(thread, given[1], given[2]);
    case SYS_linkat:
        return path_argument(thread, given[2], given[3]);
    default:
        return path_argument(thread, given[0], given[1]);
    }
}

static void see_file_call(struct file_watch *files, struct thread *thread,
                          const struct syscall *call)
{
    const uint64_t *given = call->arguments;
    char *path = subject_of(thread, call), *destination = NULL;
    if (!path)
        return;
    uint64_t flags = given[2];
    switch (call->number) {
    case SYS_openat2: // its structure starts with the flags
        if (thread_read(thread, given[2], &flags, sizeof flags) == sizeof flags)
            see_open(files, thread, path, (int)flags);
        break;
    case SYS_openat:
        see_open(files, thread, path, (int)flags);
        break;
    case SYS_truncate:
    case SYS_ftruncate:
        files_see_truncate(files, path, given[1] == 0);
        break;
    case SYS_unlinkat:
        files_see_remove(files, path);
        break;
    case SYS_renameat2:
        destination = path_argument(thread, given[2], given[3]);
        if (destination)
            files_see_rename(files, path, destination, given[4] & RENAME_EXCHANGE);
        break;
    case SYS_mkdirat:
        files_see_create(files, path, creation_by(thread, CREATES_FOLDER));
        break;
    default:
        files_see_create(files, path, CREATES_ONLY);
    }
    free(destination);
    free(path);
}

static void before_call(void *watcher, struct thread *thread, const struct syscall *call)
{
    struct effects *effects = watcher;
    struct syscall modern = modern_form(call);
    if (!network_see_call(&effects->network, thread, &modern))
        see_file_call(&effects->files, thread, &modern);
}

struct effects *effects_new(void)
{
    struct effects *effects = NEW(struct effects);
    effects->watcher =
        (struct syscall_watcher){watched_calls, COUNT_OF(watched_calls), before_call, effects};
    files_begin(&effects->files);
    return effects;
}

const struct syscall_watcher *effects_watcher(struct effects *effects)
{
    return &effects->watcher;
}

char *effects_finish(struct effects *effects)
{
    char *on_files = files_finish(&effects->files), *on_network = network_finish(&effects->network);
    char *text = NULL;
    if (on_files || on_network)
        text = format_text("the program %s", on_files ? on_files : on_network);
    // File names must not be able to steer the terminal.
    for (char *character = text; character && *character; character++)
        if (iscntrl((unsigned char)*character))
            *character = '?';
    free(on_files);
    free(on_network);
    free(effects);
    return text;
}
