#include "cli/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/file.h"
#include "profile/format.h"

#define TEMPORARY_NAME "/." PROFILE_FILE_NAME ".XXXXXX"

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

char *folder_existing_part(const char *path)
{
    char *part = format_text("%s", path);
    while (!exists(part) && errno == ENOENT && strcmp(part, ".") != 0) {
        char *parent = format_text("%s", dirname(part));
        free(part);
        part = parent;
    }
    return part;
}

void folder_check(const char *folder)
{
    char *base = folder_existing_part(folder);
    char *probe = format_text("%s" TEMPORARY_NAME, base);
    int descriptor = mkostemp(probe, O_CLOEXEC);
    if (descriptor < 0)
        fail("cannot write to the output folder %s: %m. Choose another with -o DIR.", folder);
    close(descriptor);
    unlink(probe);
    free(probe);
    free(base);
}

bool folder_create(const char *folder)
{
    char *path = format_text("%s/", folder);
    bool made = true;
    for (char *slash = strchr(path + 1, '/'); slash && made; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        made = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    free(path);
    return made;
}

static bool is_profile(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    char magic[sizeof FORMAT_MAGIC] = "";
    bool ours = read(descriptor, magic, sizeof magic - 1) > 0 && strcmp(magic, FORMAT_MAGIC) == 0;
    close(descriptor);
    return ours;
}

// Moves the profile at `path` to PATH.old, or to PATH.old.N if somebody else's file has that name.
static bool keep_old(const char *path)
{
    char *old = format_text("%s.old", path);
    for (int number = 1; exists(old) && !is_profile(old); number++) {
        free(old);
        old = format_text("%s.old.%d", path, number);
    }
    bool kept = rename(path, old) == 0;
    free(old);
    return kept;
}

// What open would have given a new file.
static mode_t usual_permissions(void)
{
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool write_and_rename(const struct profile *profile, char *temporary, const char *path)
{
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    fchmod(descriptor, usual_permissions());
    bool replaces = exists(path);
    // Some file systems admit to being full only when the data is flushed.
    bool saved = profile_write(profile, descriptor) && (!replaces || fdatasync(descriptor) == 0);
    saved = close(descriptor) == 0 && saved;
    saved = saved && (!replaces || keep_old(path)) && rename(temporary, path) == 0;
    if (!saved) {
        int cause = errno;
        unlink(temporary);
        errno = cause;
    }
    return saved;
}

char *folder_save(const char *folder, const struct profile *profile)
{
    char *temporary = format_text("%s" TEMPORARY_NAME, folder);
    char *path = format_text("%s/" PROFILE_FILE_NAME, folder);
    char *error = NULL;
    if (!folder_create(folder) || !write_and_rename(profile, temporary, path))
        error = format_text("cannot save the profile in %s: %m. Any earlier profile is still "
                            "there. Make room, or choose another folder with -o DIR.",
                            folder);
    free(temporary);
    free(path);
    return error;
}
