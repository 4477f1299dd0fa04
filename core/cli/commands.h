// The subcommands. Each is defined in a file of its own.
#pragma once

#include <stdio.h>

// What a command does decides which options it takes.
enum activity { RECORDS = 1, REPORTS = 2, LOADS = 4 };

struct command {
    const char *name;
    const char *synopsis;
    const char *summary;
    const char *details;
    unsigned activities;
    // Takes the NULL-terminated words after the name, and returns luacpi's exit status.
    int (*perform)(char **words);
};

extern const struct command command_run, command_record, command_report, command_list,
    command_doctor, command_help;

// NULL-terminated, in the order that help shows them.
extern const struct command *const commands[];

const struct command *command_named(const char *name); // or NULL
void command_print_help(const struct command *command);
