// For programs whose first argument says what to do, and whose second scales the work.
#pragma once

#include <stdbool.h>

#include "../count/hazard.h"
#include "luacpi.h"

#define KEPT __attribute__((noinline, noipa)) static

static long size;

struct scene {
    const char *name;
    void (*play)(void);
};

static inline int play(const struct scene *scenes, int count, char **arguments)
{
    size = scale(count - 1, arguments + 1);
    for (; count > 1 && scenes->name; scenes++)
        if (strcmp(arguments[1], scenes->name) == 0)
            scenes->play();
    return report_ticks(0);
}
