// luacpi record
#include <string.h>

#include "cli/recording.h"

static int record(char **words)
{
    struct options options;
    options_parse(&options, &command_record, words);
    struct recording recording;
    recording_plan(&recording, &options, 0);
    recording_make(&recording);

    // No report will show these.
    const struct profile *profile = recording.profile;
    bool speaks_for_job = recording.rank.number <= 0;
    VEC_EACH (row, &profile->notes)
        if (speaks_for_job || strcmp(profile_text(profile, row->topic).bytes, "one launch") != 0)
            note("%s: %s", profile_text(profile, row->topic).bytes,
                 profile_text(profile, row->text).bytes);
    if (recording.stopped_by_side_effect)
        note("so it ran once, and there are counts but no cycles. To get them, reset its state "
             "with --prepare CMD, allow a second run with --twice, or sample the counted run with "
             "--once.");
    return recording_finish(&recording);
}

const struct command command_record = {
    .name = "record",
    .synopsis = "[OPTIONS] -- PROGRAM [ARG]...",
    .summary = "profile a program and save the profile",
    .details = "Runs the program once to count its instructions and again to sample its time,\n"
               "and saves the profile for `luacpi report`. The exit status is the program's.",
    .activities = RECORDS,
    .perform = record,
};
