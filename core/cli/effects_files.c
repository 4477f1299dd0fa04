#include "cli/effects_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "cli/descriptors.h"

// /dev/tty, by its fixed numbers.
#define CONTROLLING_TERMINAL makedev(5, 0)

// What the program first did to a path. That settles it: once a file has been started afresh,
// whatever follows happens the same way in every run.
enum deed {
    DEED_NONE,
    DEED_OVERWRITE, // opened to write, but not emptied. Emptying it may still follow
    DEED_UPDATE,    // the same, and to read
    DEED_APPEND,
    DEED_CREATE,
    DEED_CREATE_FOLDER,
    DEED_TRUNCATE,
    DEED_AFRESH, // emptied, removed or replaced
    DEED_RENAME,
};

struct touched_path {
    char *name; // absolute, and without symbolic links
    bool existed;
    struct stat before;
    enum deed deed;
    bool was_read;                   // or sought, before the deed
    struct touched_path *renamed_to; // for DEED_RENAME
};

// Resolves all but the last part, which need not exist. NULL if there is no such folder.
static char *name_of_entry(const char *path)
{
    char *for_folder = format_text("%s", path), *for_entry = format_text("%s", path);
    char *folder = realpath(dirname(for_folder), NULL);
    char *name = folder ? format_text("%s/%s", folder[1] ? folder : "", basename(for_entry)) : NULL;
    free(folder);
    free(for_entry);
    free(for_folder);
    return name;
}

static char *name_of_target(const char *path)
{
    char *name = realpath(path, NULL);
    return name ? name : name_of_entry(path);
}

static union map_value *slot_for_name(struct map *map, const char *name)
{
    return map_slot(map, hash_bytes(name, strlen(name)), strlen(name));
}

// Takes over `name`. Returns NULL for what does not matter: Python renews its cache as it likes,
// and each run of a JIT has a map of its own.
static struct touched_path *touch(struct file_watch *watch, char *name)
{
    if (!name || strstr(name, "/__pycache__") || fnmatch("/tmp/perf-[0-9]*.map", name, 0) == 0) {
        free(name);
        return NULL;
    }
    union map_value *slot = slot_for_name(&watch->by_name, name);
    if (slot->pointer) {
        free(name);
        return slot->pointer;
    }
    struct touched_path *touched = slot->pointer = NEW(struct touched_path);
    touched->name = name;
    touched->existed = lstat(name, &touched->before) == 0;
    VEC_PUSH(&watch->paths, touched);
    return touched;
}

static void record_deed(struct file_watch *watch, struct touched_path *touched, enum deed deed)
{
    if (!touched)
        return;
    bool only_opened = touched->deed == DEED_OVERWRITE || touched->deed == DEED_UPDATE;
    if (touched->deed != DEED_NONE && !(only_opened && deed > touched->deed))
        return;
    touched->deed = deed;
    const struct stat *before = &touched->before;
    touched->was_read = touched->existed
                            ? map_get(&watch->read_files, before->st_dev, before->st_ino).number
                            : slot_for_name(&watch->sought_names, touched->name)->number;
}

static void see_read(struct file_watch *watch, const struct stat *file)
{
    map_slot(&watch->read_files, file->st_dev, file->st_ino)->number = true;
}

static void see_search(struct file_watch *watch, const char *path)
{
    char *name = name_of_entry(path);
    if (name)
        slot_for_name(&watch->sought_names, name)->number = true;
    free(name);
}

static bool has_controlling_terminal(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

static void see_special_file(struct file_watch *watch, const char *path, const struct stat *file,
                             int flags)
{
    if (watch->conversation)
        return;
    // Shells open the terminal without blocking, only to see that there is one.
    if (S_ISCHR(file->st_mode) && file->st_rdev == CONTROLLING_TERMINAL && !(flags & O_NONBLOCK) &&
        has_controlling_terminal())
        watch->conversation = format_text("used the terminal directly, through /dev/tty");
    bool is_pipe = S_ISFIFO(file->st_mode);
    if (is_pipe || (S_ISBLK(file->st_mode) && (flags & O_ACCMODE) != O_RDONLY)) {
        const struct touched_path *touched = touch(watch, name_of_target(path));
        if (touched && touched->existed)
            watch->conversation =
                format_text("%s %s", is_pipe ? "used the named pipe" : "wrote to", touched->name);
    }
}

static enum deed deed_of_open(int flags)
{
    if (flags & O_TRUNC)
        return DEED_AFRESH;
    if (flags & O_APPEND)
        return DEED_APPEND;
    return (flags & O_ACCMODE) == O_RDWR ? DEED_UPDATE : DEED_OVERWRITE;
}

void files_see_open(struct file_watch *watch, const char *path, int flags)
{
    if (flags & (O_PATH | O_DIRECTORY))
        return;
    struct stat file;
    bool exists = stat(path, &file) == 0;
    bool reads = (flags & O_ACCMODE) != O_WRONLY && !(flags & O_TRUNC);
    if (exists && !S_ISREG(file.st_mode)) {
        see_special_file(watch, path, &file, flags);
        return;
    }
    if (reads && exists)
        see_read(watch, &file);
    else if (reads)
        see_search(watch, path);
    if (exists ? (flags & O_ACCMODE) != O_RDONLY : flags & O_CREAT)
        record_deed(watch, touch(watch, name_of_target(path)), deed_of_open(flags));
}

void files_see_create(struct file_watch *watch, const char *path, enum creation creation)
{
    static const enum deed deeds[] = {[CREATES_ONLY] = DEED_CREATE,
                                      [CREATES_OR_REPLACES] = DEED_AFRESH,
                                      [CREATES_FOLDER] = DEED_CREATE_FOLDER};
    struct touched_path *touched = touch(watch, name_of_entry(path));
    if (touched && !touched->existed)
        record_deed(watch, touched, deeds[creation]);
}

void files_see_truncate(struct file_watch *watch, const char *path, bool to_nothing)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return;
    VEC_EACH (inherited, descriptors_inherited())
        if (same_file(&inherited->status, &file) && (inherited->flags & O_ACCMODE) == O_WRONLY)
            return; // later runs write elsewhere
    record_deed(watch, touch(watch, realpath(path, NULL)),
                to_nothing ? DEED_TRUNCATE : DEED_OVERWRITE);
}

void files_see_remove(struct file_watch *watch, const char *path)
{
    record_deed(watch, touch(watch, name_of_entry(path)), DEED_AFRESH);
}

void files_see_rename(struct file_watch *watch, const char *from, const char *to, bool exchange)
{
    struct touched_path *source = touch(watch, name_of_entry(from));
    struct touched_path *destination = touch(watch, name_of_entry(to));
    if (!source || !destination)
        return;
    record_deed(watch, source, DEED_RENAME);
    record_deed(watch, destination, exchange ? DEED_RENAME : DEED_AFRESH);
    if (!source->renamed_to)
        source->renamed_to = destination;
    if (exchange && !destination->renamed_to)
        destination->renamed_to = source;
}

void files_begin(struct file_watch *watch)
{
    VEC_EACH (inherited, descriptors_inherited()) {
        int number = inherited->number, mode = inherited->flags & O_ACCMODE;
        if (!S_ISREG(inherited->status.st_mode) || mode == O_WRONLY || number == STDOUT_FILENO ||
            number == STDERR_FILENO)
            continue;
        see_read(watch, &inherited->status);
        // By this name it can be checked even if it has no other.
        struct touched_path *touched =
            mode == O_RDWR ? touch(watch, format_text("/dev/fd/%d", number)) : NULL;
        if (touched) {
            touched->before = inherited->status;
            touched->deed = DEED_UPDATE;
        }
    }
}

static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return same_file(before, now) && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static bool is_empty_folder(const char *name)
{
    DIR *folder = opendir(name);
    int entries = 0;
    while (folder && entries <= 2 && readdir(folder))
        entries++;
    if (folder)
        closedir(folder);
    return entries <= 2;
}

static char *verdict_on_new(const struct touched_path *touched, const struct stat *now)
{
    const char *name = touched->name;
    if (touched->deed == DEED_APPEND && now->st_size)
        return format_text("appended to %s", name);
    // A folder that got files is taken for an output folder, which programs are glad to find.
    if (touched->deed == DEED_CREATE ||
        (touched->deed == DEED_CREATE_FOLDER && is_empty_folder(name)))
        return format_text("created %s, which would be in a second run's way", name);
    if (touched->was_read && now->st_size)
        return format_text("created %s, which a second run would read", name);
    return NULL;
}

static char *verdict_on_changed(const struct touched_path *touched, const struct stat *now)
{
    const char *name = touched->name;
    switch (touched->deed) {
    case DEED_NONE:
        return NULL;
    case DEED_APPEND:
        return format_text("appended to %s", name);
    case DEED_OVERWRITE:
    case DEED_UPDATE:
        return format_text("edited %s", name);
    default:
        if (touched->deed == DEED_TRUNCATE && touched->before.st_size && !now->st_size)
            return format_text("truncated %s", name);
        return touched->was_read ? format_text("replaced %s, which it had read", name) : NULL;
    }
}

static char *verdict(const struct touched_path *touched)
{
    struct stat now;
    bool exists = (S_ISREG(touched->before.st_mode) ? stat : lstat)(touched->name, &now) == 0;
    if (!touched->existed)
        return exists ? verdict_on_new(touched, &now) : NULL;
    // Sockets come into being by calls that are not seen here.
    if (S_ISSOCK(touched->before.st_mode) || (exists && is_unchanged(&touched->before, &now)))
        return NULL;
    struct stat moved;
    if (touched->deed == DEED_RENAME && lstat(touched->renamed_to->name, &moved) == 0)
        return format_text("renamed %s to %s", touched->name, touched->renamed_to->name);
    return exists ? verdict_on_changed(touched, &now) : format_text("removed %s", touched->name);
}

char *files_finish(struct file_watch *watch)
{
    // Harm to what was there before comes first: gzip's point is not that it made a .gz file.
    char *effect = watch->conversation;
    for (int existed = 1; existed >= 0; existed--)
        VEC_EACH (touched, &watch->paths)
            if (!effect && (*touched)->existed == existed)
                effect = verdict(*touched);
    VEC_EACH (touched, &watch->paths) {
        free((*touched)->name);
        free(*touched);
    }
    VEC_FREE(&watch->paths);
    map_free(&watch->by_name);
    map_free(&watch->read_files);
    map_free(&watch->sought_names);
    return effect;
}
