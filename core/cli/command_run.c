// luacpi run
#include "cli/recording.h"
#include "cli/reporting.h"

static int run(char **words)
{
    struct options options;
    options_parse(&options, &command_run, words);
    struct recording recording;
    recording_plan(&recording, &options, scripts_needs(options.scripts));
    struct report_target target = {reporting_open(&options, stderr), recording.folder};
    recording_make(&recording);

    int report_status = reporting_run(&options, recording.profile, &target);
    int program_status = recording_finish(&recording);
    return program_status && report_status != EXIT_LUACPI_FAILED ? program_status : report_status;
}

const struct command command_run = {
    .name = "run",
    .synopsis = "[OPTIONS] [SCRIPT [SCRIPT-OPTIONS]]... -- PROGRAM [ARG]...",
    .summary = "profile a program, then report",
    .details = "Runs the program once to count its instructions and again to sample its time,\n"
               "saves the profile, and runs each script on it (report.lua if none is named).\n"
               "Reports print to standard error. The exit status is the program's.",
    .activities = RECORDS | REPORTS,
    .perform = run,
};
