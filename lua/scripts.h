// Report scripts: finding and loading them, their options, and running them on a profile.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "profile/profile.h"

// The scripts of one command, in order. Unless it says otherwise, a function here ends luacpi with
// a clear message when a script, an option or the filter is wrong.
struct scripts;

struct scripts *scripts_new(void);
void scripts_free(struct scripts *scripts);

// Loads a built-in script or a file, as named on the command line.
void scripts_add(struct scripts *scripts, const char *name);

// Offers the words of a command line, from an option on, to the script added last.
// Returns how many it took: 0 when the option is not one of its own.
int scripts_take_option(struct scripts *scripts, int count, char *const *words);

void scripts_set_filter(struct scripts *scripts, const char *expression);

// Tells scripts which of its folders `luacpi report` was not given, so they can use others.
void scripts_set_default_folders(struct scripts *scripts, bool input, bool output);

// The options that scripts add to a recording's, as "--name=value" each. They last as long as
// `scripts`. NULL follows the last.
char **scripts_recording_options(struct scripts *scripts);

// Checks that required options were given. Returns the `enum collector` bits that are needed.
unsigned scripts_needs(struct scripts *scripts);

struct report_target {
    FILE *stream;       // takes what scripts print; colour and width follow from it
    const char *folder; // takes the files that they create
};

enum report_result { REPORT_PASSED, REPORT_CHECK_FAILED, REPORT_SCRIPT_FAILED };

// Runs each script. One that raises an error has it printed, and the rest still run.
// `profile` may be NULL when the scripts need nothing. It must outlive `scripts`.
enum report_result scripts_report(struct scripts *scripts, struct profile *profile,
                                  const struct report_target *target);

// For `luacpi list scripts` and `luacpi help SCRIPT`.
void scripts_list_built_in(FILE *stream);
void scripts_print_help(const char *name, FILE *stream);
