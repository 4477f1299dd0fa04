// Picks the subcommand.
#include <string.h>

#include "base/message.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/descriptors.h"
#include "cli/options.h"
#include "region/calibration.h"
#include "tracee/launch.h"

_Noreturn static void reject_command(const char *word)
{
    struct suggestion suggestion = {.typed = word};
    for (const struct command *const *command = commands; *command; command++)
        suggestion_offer(&suggestion, (*command)->name);
    suggestion_offer(&suggestion, "--help");
    suggestion_offer(&suggestion, "--version");
    fail("unknown command '%s'. Did you mean '%s'? To profile a program: luacpi run -- PROGRAM",
         word, suggestion.nearest);
}

static int perform(char **words)
{
    if (!words[0])
        fail("no command given. Try `luacpi run -- PROGRAM`, or `luacpi help`.");
    if (strcmp(words[0], "--version") == 0) {
        puts("luacpi " LUACPI_VERSION);
        return 0;
    }
    if (strcmp(words[0], CALIBRATION_COMMAND) == 0) {
        calibration_pass_through();
        return 0;
    }
    const struct command *command =
        asks_for_help(words[0]) ? &command_help : command_named(words[0]);
    if (!command)
        reject_command(words[0]);
    return command->perform(words + 1);
}

int main(__attribute__((unused)) int count, char **words)
{
    descriptors_note_inherited();
    launch_prepare();
    int status = perform(words + 1);
    if (fflush(stdout) != 0)
        fail("cannot write to standard output: %m");
    return status;
}
