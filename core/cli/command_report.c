// luacpi report
#include <glob.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/folder.h"
#include "cli/rank.h"
#include "cli/reporting.h"
#include "profile/file.h"

// A name that exists is itself, whatever characters it has. So is a glob that matches nothing,
// which leaves it to the loader to say that it is missing.
static void expand_input(path_list *paths, const char *input)
{
    glob_t matches;
    if (access(input, F_OK) == 0 || glob(input, 0, NULL, &matches) != 0) {
        VEC_PUSH(paths, format_text("%s", input));
        return;
    }
    for (size_t i = 0; i < matches.gl_pathc; i++)
        VEC_PUSH(paths, format_text("%s", matches.gl_pathv[i]));
    globfree(&matches);
}

static struct profile *load(const path_list *paths)
{
    char *error;
    struct profile *profile = profile_load((const char *const *)paths->items, paths->count, &error);
    if (!profile)
        fail("%s", error);
    return profile;
}

// May shorten `input`.
static const char *folder_of(char *input)
{
    struct stat status;
    return stat(input, &status) == 0 && !S_ISDIR(status.st_mode) ? dirname(input) : input;
}

static bool has_default_profile(void)
{
    path_list found = {0};
    profile_find(&found, DEFAULT_FOLDER);
    char *file = format_text("%s/" PROFILE_FILE_NAME, found.items[0]);
    bool exists = access(file, F_OK) == 0;
    free(file);
    path_list_free(&found);
    return exists;
}

static int report(char **words)
{
    struct options options;
    options_parse(&options, &command_report, words);
    scripts_set_default_folders(options.scripts, !options.inputs.count, !options.output);
    bool wants_profile =
        scripts_needs(options.scripts) || options.inputs.count || has_default_profile();
    path_list paths = {0};
    VEC_EACH (input, &options.inputs)
        expand_input(&paths, *input);
    if (!paths.count)
        VEC_PUSH(&paths, format_text(DEFAULT_FOLDER));
    struct profile *profile = wants_profile ? load(&paths) : NULL;

    char *output = options.output ? folder_expand(options.output, rank_find()) : NULL;
    if (output)
        folder_check(output);
    const char *folder = output ? output : folder_of(paths.items[0]);
    bool folder_is_new = access(folder, F_OK) != 0 && folder_create(folder);
    struct report_target target = {reporting_open(&options, stdout), folder};
    int status = reporting_run(&options, profile, &target);
    if (folder_is_new)
        rmdir(folder); // fails if a script put something there

    options_free(&options);
    profile_free(profile);
    path_list_free(&paths);
    free(output);
    return status;
}

const struct command command_report = {
    .name = "report",
    .synopsis = "[OPTIONS] [SCRIPT [SCRIPT-OPTIONS]]...",
    .summary = "report on saved profiles",
    .details = "Runs each script (report.lua if none is named) on a saved profile, by default\n"
               "the one in " DEFAULT_FOLDER ". Scripts' files go beside the profile.",
    .activities = REPORTS | LOADS,
    .perform = report,
};
