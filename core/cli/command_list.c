// luacpi list
#include "base/suggest.h"
#include "cli/options.h"

static int list(char **words)
{
    static const char *const subjects[] = {"scripts", "events", NULL};
    static void (*const printers[])(FILE *) = {scripts_list_built_in, sample_list_events};

    if (!words[0] || words[1])
        fail("say what to list: `luacpi list scripts` or `luacpi list events`.");
    if (asks_for_help(words[0]))
        command_print_help(&command_list);
    else
        printers[choose_name("list", words[0], subjects)](stdout);
    return EXIT_SUCCESS;
}

const struct command command_list = {
    .name = "list",
    .synopsis = "scripts|events",
    .summary = "name the built-in scripts, or the events that can be sampled",
    .details = "Names the built-in scripts, or the events that --event takes on this machine.",
    .perform = list,
};
