// The command line of run, record and report. One table drives both parsing and help.
#pragma once

#include "base/memory.h"
#include "calls/calls.h"
#include "cli/commands.h"
#include "count/count.h"
#include "lua/scripts.h"
#include "sample/sample.h"

#define DEFAULT_FOLDER "luacpi.out"

struct options {
    const char *output; // NULL unless given
    VEC(const char *) inputs;
    unsigned collectors; // `enum collector` bits; 0 unless given
    enum engine_choice engine;
    enum sampler_choice sampler;
    int frequency;
    VEC(const char *) events;
    VEC(const char *) regions;
    bool all_threads; // are covered by a region
    struct call_options calls;
    const char *filter;
    const char *prepare;
    bool twice, once;
    int repeat;
    bool pinned;
    cpu_set_t cpus;
    struct geometry geometry;
    const char *report_to;
    bool gui;
    bool quiet;

    struct scripts *scripts; // loaded, for a command that reports
    char **program;          // and its arguments, for a command that records
};

// Ends luacpi if the words are wrong, or ask for help.
void options_parse(struct options *options, const struct command *command, char **words);
void options_free(struct options *options);

void options_print(unsigned activities);
bool asks_for_help(const char *word);

// An allocated list such as "counts,totals".
char *collectors_text(unsigned collectors);
