// luacpi help

#include "cli/options.h"

static const char *gap(const struct command *command)
{
    return *command->synopsis ? " " : "";
}

void command_print_help(const struct command *command)
{
    printf("usage: luacpi %s%s%s\n\n%s\n", command->name, gap(command), command->synopsis,
           command->details);
    if (command->activities) {
        puts("\nOptions:");
        options_print(command->activities);
    }
}

static void print_overview(void)
{
    puts("luacpi gives the cycles per instruction (CPI) of every instruction, block, loop,\n"
         "line and function of an unmodified program.\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  luacpi %s%s%s\n      %s\n", (*command)->name, gap(*command), (*command)->synopsis,
               (*command)->summary);
    puts("  luacpi --version\n\nOptions:");
    options_print(RECORDS | REPORTS | LOADS);
    puts("\nFor example:\n"
         "  luacpi run -- gzip -c big.txt > /dev/null\n"
         "  luacpi report annotate.lua");
}

static int help(char **words)
{
    if (words[0] && words[1])
        fail("`luacpi help` takes one command or script, but was also given '%s'.", words[1]);
    if (!words[0] || asks_for_help(words[0]))
        print_overview();
    else if (command_named(words[0]))
        command_print_help(command_named(words[0]));
    else
        scripts_print_help(words[0], stdout);
    return EXIT_SUCCESS;
}

const struct command command_help = {
    .name = "help",
    .synopsis = "[COMMAND|SCRIPT]",
    .summary = "explain a command, or a script and its options",
    .details = "Explains a command, or a script and its options.",
    .perform = help,
};
