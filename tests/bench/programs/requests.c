// usage: requests COUNT
// Serves random requests. Each is a region, allocates, and calls functions whose costs have
// formulas.
#include <stdio.h>
#include <stdlib.h>

#include "luacpi.h"

enum { MOST_ITEMS = 64 };

struct request {
    enum { LOOKUP, UPDATE, JOIN } kind;
    int count, depth;
    unsigned *items;
};

static unsigned next_random(void)
{
    static unsigned state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 8;
}

__attribute__((noipa)) static void serve_fill(unsigned *items, int count)
{
    for (int index = 0; index < count; index++)
        items[index] = next_random();
}

__attribute__((noipa)) static void serve_sort(unsigned *items, int count)
{
    for (int sorted = 1; sorted < count; sorted++) {
        unsigned item = items[sorted];
        int place = sorted;
        for (; place > 0 && items[place - 1] > item; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

__attribute__((noipa)) static unsigned serve_answer(const struct request *request)
{
    unsigned answer = 0;
    int rounds = request->kind == JOIN ? request->depth : 1;
    for (int round = 0; round < rounds; round++)
        for (int index = 0; index < request->count; index++)
            answer = answer * 31 + request->items[index];
    return answer;
}

int main(int count, char **arguments)
{
    unsigned answers = 0;
    for (long left = count > 1 ? strtol(arguments[1], NULL, 10) : 0; left > 0; left--) {
        LUACPI_BEGIN("request");
        struct request request = {.kind = next_random() % (JOIN + 1)};
        request.count = (int)(next_random() % MOST_ITEMS) + 1;
        request.depth = (int)(next_random() % MOST_ITEMS);
        request.items = calloc(request.count, sizeof *request.items);
        if (!request.items)
            return EXIT_FAILURE;
        serve_fill(request.items, request.count);
        if (request.kind == UPDATE)
            serve_sort(request.items, request.count);
        answers ^= serve_answer(&request);
        free(request.items);
        LUACPI_END("request");
    }
    printf("%u\n", answers);
    return 0;
}
