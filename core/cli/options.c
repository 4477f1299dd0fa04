#include "cli/options.h"

#include <ctype.h>
#include <string.h>

#include "base/suggest.h"

#define DEFAULT_SCRIPT "report.lua"
#define GUI_SCRIPT "html"

enum { HIGHEST_FREQUENCY = 100000, MOST_REPEATS = 10000 };

// In the order of their enums.
static const char *const collector_names[] = {"counts", "totals",  "samples", "cache",
                                              "heap",   "regions", "calls",   NULL};
static const char *const engine_names[] = {"auto", "inline", "breakpoint", "step", NULL};
static const char *const sampler_names[] = {"auto", "perf", "ptrace", NULL};

char *collectors_text(unsigned collectors)
{
    return names_of_bits(collector_names, collectors);
}

// Reads digits and moves past them. Gives -1 if there are none.
static long take_number(const char **text)
{
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end;
    long number = strtol(*text, &end, 10);
    *text = end;
    return number;
}

static int parse_count(const char *option, const char *value, int highest)
{
    const char *rest = value;
    long number = take_number(&rest);
    if (*rest || number < 1 || number > highest)
        fail("%s takes a whole number from 1 to %d, not '%s'.", option, highest, value);
    return (int)number;
}

static void set_output(struct options *options, const char *value)
{
    options->output = value;
}

static void add_input(struct options *options, const char *value)
{
    VEC_PUSH(&options->inputs, value);
}

static unsigned parse_bits(const char *what, const char *value, const char *const *names)
{
    unsigned bits = 0;
    char *list = format_text("%s", value);
    for (char *rest = list; rest;)
        bits |= 1U << choose_name(what, strsep(&rest, ","), names);
    free(list);
    return bits;
}

static void add_collectors(struct options *options, const char *value)
{
    options->collectors |= parse_bits("collector", value, collector_names);
}

static void add_function(struct options *options, const char *value)
{
    VEC_PUSH(&options->calls.functions, value);
}

static void add_metrics(struct options *options, const char *value)
{
    options->calls.metrics |= parse_bits("metric", value, metric_names);
}

static void set_sample_size(struct options *options, const char *value)
{
    options->calls.sample_size = parse_count("--calls", value, SAMPLE_SIZE_LIMIT);
}

static void set_depth(struct options *options, const char *value)
{
    options->calls.depth = parse_count("--depth", value, FEATURE_DEPTH_LIMIT);
}

static void set_engine(struct options *options, const char *value)
{
    options->engine = choose_name("engine", value, engine_names);
}

static void set_sampler(struct options *options, const char *value)
{
    options->sampler = choose_name("sampler", value, sampler_names);
}

static void set_frequency(struct options *options, const char *value)
{
    options->frequency = parse_count("--frequency", value, HIGHEST_FREQUENCY);
}

static void add_event(struct options *options, const char *value)
{
    VEC_PUSH(&options->events, value);
}

static void add_region(struct options *options, const char *value)
{
    VEC_PUSH(&options->regions, value);
}

static void set_region_threads(struct options *options, const char *value)
{
    options->all_threads =
        choose_name("choice of threads", value, (const char *[]){"own", "all", NULL});
}

static void set_filter(struct options *options, const char *value)
{
    options->filter = value;
}

static void set_prepare(struct options *options, const char *value)
{
    options->prepare = value;
}

static void set_twice(struct options *options, __attribute__((unused)) const char *value)
{
    options->twice = true;
}

static void set_once(struct options *options, __attribute__((unused)) const char *value)
{
    options->once = true;
}

static void set_repeat(struct options *options, const char *value)
{
    options->repeat = parse_count("--repeat", value, MOST_REPEATS);
}

static void set_pin(struct options *options, const char *value)
{
    CPU_ZERO(&options->cpus);
    for (const char *rest = value;; rest++) {
        long first = take_number(&rest), last = first;
        if (*rest == '-') {
            rest++;
            last = take_number(&rest);
        }
        if (first < 0 || last < first || last >= CPU_SETSIZE || (*rest && *rest != ','))
            fail("--pin takes CPU numbers below %d, such as 2 or 0,4-7, not '%s'.", CPU_SETSIZE,
                 value);
        for (long cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, &options->cpus);
        if (!*rest)
            break;
    }
    options->pinned = true;
}

static void set_l1i(struct options *options, const char *value)
{
    geometry_parse(&options->geometry, LEVEL_L1I, value);
}

static void set_l1d(struct options *options, const char *value)
{
    geometry_parse(&options->geometry, LEVEL_L1D, value);
}

static void set_l2(struct options *options, const char *value)
{
    geometry_parse(&options->geometry, LEVEL_L2, value);
}

static void set_ll(struct options *options, const char *value)
{
    geometry_parse(&options->geometry, LEVEL_LL, value);
}

static void set_dtlb(struct options *options, const char *value)
{
    geometry_parse(&options->geometry, LEVEL_DTLB1, value);
}

static void set_report_to(struct options *options, const char *value)
{
    options->report_to = value;
}

static void set_gui(struct options *options, __attribute__((unused)) const char *value)
{
    options->gui = true;
}

static void set_quiet(struct options *options, __attribute__((unused)) const char *value)
{
    options->quiet = true;
    message_set_quiet(true);
}

static const struct option {
    const char *name;
    char letter;
    unsigned activities; // any one of which makes it apply
    const char *value;   // what help calls it; NULL for a flag
    void (*set)(struct options *options, const char *value);
    const char *help;
} table[] = {
    {"--output", 'o', RECORDS | REPORTS, "DIR", set_output,
     "output folder (" DEFAULT_FOLDER "); %h host, %p pid, %r rank"},
    {"--input", 'i', LOADS, "DIR", add_input, "saved profile; several, or a quoted glob, merge"},
    {"--collect", 0, RECORDS, "LIST", add_collectors,
     "of counts,totals,samples,cache,heap,regions,calls"},
    {"--engine", 0, RECORDS, "NAME", set_engine, "how to count: auto, inline, breakpoint or step"},
    {"--sampler", 0, RECORDS, "NAME", set_sampler, "how to sample: auto, perf or ptrace"},
    {"--frequency", 'F', RECORDS, "HZ", set_frequency, "samples per second"},
    {"--event", 'e', RECORDS, "NAME", add_event,
     "an event to sample, or to count in regions; see `luacpi list events`"},
    {"--region", 0, RECORDS, "NAME", add_region,
     "measure only inside this function or these markers"},
    {"--region-threads", 0, RECORDS, "all", set_region_threads,
     "an open region covers every thread"},
    {"--function", 0, RECORDS, "NAME", add_function,
     "record this function's calls; patterns allowed"},
    {"--metric", 0, RECORDS, "LIST", add_metrics, "what to measure in each call (executed,time)"},
    {"--calls", 0, RECORDS, "N", set_sample_size, "how many calls of each function to keep (1000)"},
    {"--depth", 0, RECORDS, "N", set_depth, "how many fields deep to read a call's inputs (3)"},
    {"--prepare", 0, RECORDS, "CMD", set_prepare,
     "shell command that resets state before each run"},
    {"--twice", 0, RECORDS, NULL, set_twice, "run again even after a side effect"},
    {"--once", 0, RECORDS, NULL, set_once, "run only once, and sample the counted run"},
    {"--repeat", 0, RECORDS, "N", set_repeat, "make N sampled runs"},
    {"--pin", 0, RECORDS, "CPUS", set_pin, "keep the program on these CPUs, such as 0,4-7"},
    {"--l1i", 0, RECORDS, "SHAPE", set_l1i, "simulated instruction cache: SIZE,WAYS,LINE"},
    {"--l1d", 0, RECORDS, "SHAPE", set_l1d, "simulated data cache, such as 32K,8,64"},
    {"--l2", 0, RECORDS, "SHAPE", set_l2, "simulated second level, or none"},
    {"--ll", 0, RECORDS, "SHAPE", set_ll, "simulated last level, which threads share"},
    {"--dtlb", 0, RECORDS, "SHAPE", set_dtlb, "simulated data TLB: ENTRIES,WAYS[,ENTRIES,WAYS]"},
    {"--filter", 0, REPORTS, "EXPR", set_filter,
     "show only rows for which this Lua expression holds"},
    {"--report-to", 0, REPORTS, "FILE", set_report_to, "where reports print; - is standard output"},
    {"--gui", 0, REPORTS, NULL, set_gui, "also write index.html, as " GUI_SCRIPT ".lua does"},
    {"--quiet", 'q', RECORDS | REPORTS, NULL, set_quiet, "no progress or notes"},
};

#define TABLE_EACH(option)                                                                         \
    for (const struct option *option = table; (option) < table + COUNT_OF(table); (option)++)

void options_print(unsigned activities)
{
    TABLE_EACH (option) {
        if (!(option->activities & activities))
            continue;
        char letter[] = {'-', option->letter, ',', '\0'};
        char *usage = format_text("%s %s", option->name, option->value ? option->value : "");
        printf("  %3s %-20s %s\n", option->letter ? letter : "", usage, option->help);
        free(usage);
    }
}

bool asks_for_help(const char *word)
{
    return strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0;
}

struct parser {
    struct options *options;
    const struct command *command;
    char **next, **end;          // `end` is at the "--", if there is one
    const char *script;          // the last one that was named
    const char *implying_option; // one of the default script's, given with no script named
    bool named_gui_script;
};

// Finds the option that a word starts with, and the value that is joined to it, if any.
static const struct option *find_option(const char *word, const char **value)
{
    TABLE_EACH (option) {
        size_t length = strlen(option->name);
        if (strncmp(word, option->name, length) == 0 && (!word[length] || word[length] == '=')) {
            *value = word[length] ? word + length + 1 : NULL;
            return option;
        }
        if (word[1] == option->letter) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
    }
    return NULL;
}

_Noreturn static void reject_option(const struct parser *parser, const char *word)
{
    char *name = format_text("%.*s", (int)strcspn(word, "="), word);
    struct suggestion suggestion = {.typed = name};
    TABLE_EACH (option)
        if (option->activities & parser->command->activities)
            suggestion_offer(&suggestion, option->name);
    suggestion_offer(&suggestion, "--help");
    fail("unknown option '%s'. Did you mean '%s'? See `luacpi help %s`%s%s%s.", name,
         suggestion.nearest, parser->command->name, parser->script ? " and `luacpi help " : "",
         parser->script ? parser->script : "", parser->script ? "`" : "");
}

static bool take_own_option(struct parser *parser)
{
    const char *value;
    const struct option *option = find_option(*parser->next, &value);
    if (!option)
        return false;
    if (!(option->activities & parser->command->activities))
        fail("%s is an option of `luacpi %s`, not of `luacpi %s`.", option->name,
             option->activities & RECORDS ? "record" : "report", parser->command->name);
    parser->next++;
    if (option->value && !value && parser->next < parser->end)
        value = *parser->next++;
    if (option->value && (!value || !*value))
        fail("%s needs a value: %s %s", option->name, option->name, option->value);
    if (!option->value && value)
        fail("%s takes no value, but was given '%s'.", option->name, value);
    option->set(parser->options, value);
    return true;
}

static bool take_script_option(struct parser *parser)
{
    int taken = scripts_take_option(parser->options->scripts, (int)(parser->end - parser->next),
                                    parser->next);
    parser->next += taken;
    return taken > 0;
}

static bool take_default_script_option(struct parser *parser)
{
    if (parser->script || !parser->options->scripts)
        return false;
    if (!parser->implying_option) {
        parser->implying_option = *parser->next;
        scripts_add(parser->options->scripts, DEFAULT_SCRIPT);
    }
    return take_script_option(parser);
}

static void take_option(struct parser *parser)
{
    if (parser->script && take_script_option(parser))
        return;
    if (asks_for_help(*parser->next)) {
        if (parser->script)
            scripts_print_help(parser->script, stdout);
        else
            command_print_help(parser->command);
        exit(EXIT_SUCCESS);
    }
    if (!take_own_option(parser) && !take_default_script_option(parser))
        reject_option(parser, *parser->next);
}

static void take_script(struct parser *parser)
{
    if (parser->implying_option)
        fail("'%s' is a script's option, so it goes after the script's name.",
             parser->implying_option);
    parser->script = *parser->next++;
    parser->named_gui_script |=
        strcmp(parser->script, GUI_SCRIPT) == 0 || strcmp(parser->script, GUI_SCRIPT ".lua") == 0;
    scripts_add(parser->options->scripts, parser->script);
}

_Noreturn static void reject_missing_program(const struct command *command)
{
    fail("no program to run. It goes after `--`: luacpi %s %s", command->name, command->synopsis);
}

// Without a "--", `run` cannot tell scripts from the program, and must not load that as one.
static void check_separator(const struct parser *parser)
{
    bool records = parser->command->activities & RECORDS;
    if (*parser->end && !records)
        fail("`luacpi %s` runs no program. To record one and report on it, use `luacpi run`.",
             parser->command->name);
    if (*parser->end || !records || !parser->options->scripts)
        return;
    for (char **word = parser->next; *word; word++)
        if (asks_for_help(*word))
            return;
    reject_missing_program(parser->command);
}

static void take_options_of_scripts(struct parser *parser)
{
    for (parser->next = scripts_recording_options(parser->options->scripts); *parser->next;) {
        parser->end = parser->next + 1;
        if (!take_own_option(parser))
            reject_option(parser, *parser->next);
    }
}

void options_parse(struct options *options, const struct command *command, char **words)
{
    *options = (struct options){
        .repeat = 1,
        .calls = {.sample_size = DEFAULT_SAMPLE_SIZE, .depth = DEFAULT_FEATURE_DEPTH},
        .scripts = command->activities & REPORTS ? scripts_new() : NULL,
    };
    struct parser parser = {.options = options, .command = command, .next = words, .end = words};
    while (*parser.end && strcmp(*parser.end, "--") != 0)
        parser.end++;
    check_separator(&parser);

    while (parser.next < parser.end) {
        if ((*parser.next)[0] == '-' && (*parser.next)[1])
            take_option(&parser);
        else if (options->scripts)
            take_script(&parser);
        else if (*parser.end)
            fail("`luacpi %s` takes only options before `--`, not '%s'. Scripts are for `luacpi "
                 "run` and `luacpi report`.",
                 command->name, *parser.next);
        else
            break;
    }

    options->program = *parser.end ? parser.end + 1 : parser.next;
    if (command->activities & RECORDS && !options->program[0])
        reject_missing_program(command);
    if (options->scripts && !parser.script && !parser.implying_option)
        scripts_add(options->scripts, DEFAULT_SCRIPT);
    if (options->gui && !parser.named_gui_script)
        scripts_add(options->scripts, GUI_SCRIPT);
    if (options->scripts && command->activities & RECORDS)
        take_options_of_scripts(&parser);
    if (options->filter)
        scripts_set_filter(options->scripts, options->filter);
}

void options_free(struct options *options)
{
    VEC_FREE(&options->inputs);
    VEC_FREE(&options->events);
    VEC_FREE(&options->calls.functions);
    VEC_FREE(&options->regions);
    if (options->scripts)
        scripts_free(options->scripts);
}
