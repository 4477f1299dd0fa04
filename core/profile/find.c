// Which files a path stands for.
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/file.h"

// When the profile in a folder was saved, or -1 if it has none.
static int64_t saved_at(const char *folder, const char *name)
{
    char *file = format_text("%s/%s/" PROFILE_FILE_NAME, folder, name);
    struct stat status;
    int64_t time = stat(file, &status) == 0 ? timespec_ns(status.st_mtim) : -1;
    free(file);
    return time;
}

static int is_rank_folder(const struct dirent *entry)
{
    return starts_with(entry->d_name, RANK_FOLDER);
}

static long size_of_job(const struct dirent *entry)
{
    const char *size = strstr(entry->d_name, RANK_FOLDER_SIZE);
    return size ? strtol(size + strlen(RANK_FOLDER_SIZE), NULL, 10) : 0;
}

void profile_find(path_list *found, const char *path)
{
    struct dirent **ranks = NULL;
    int count = scandir(path, &ranks, is_rank_folder, versionsort);
    const struct dirent *newest = NULL;
    int64_t latest = saved_at(path, ".");
    for (int index = 0; index < count; index++) {
        int64_t time = saved_at(path, ranks[index]->d_name);
        if (time > latest) {
            latest = time;
            newest = ranks[index];
        }
    }
    if (!newest)
        VEC_PUSH(found, format_text("%s", path));
    for (int index = 0; newest && index < count; index++)
        if (size_of_job(ranks[index]) == size_of_job(newest) &&
            saved_at(path, ranks[index]->d_name) >= 0)
            VEC_PUSH(found, format_text("%s/%s", path, ranks[index]->d_name));
    for (int index = 0; index < count; index++)
        free(ranks[index]);
    free(ranks);
}

void path_list_free(path_list *paths)
{
    VEC_EACH (path, paths)
        free(*path);
    VEC_FREE(paths);
}
