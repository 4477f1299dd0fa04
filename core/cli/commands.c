#include "cli/commands.h"

#include <string.h>

const struct command *const commands[] = {
    &command_run, &command_record, &command_report, &command_list, &command_doctor, &command_help,
    NULL,
};

const struct command *command_named(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0)
            return *command;
    return NULL;
}
