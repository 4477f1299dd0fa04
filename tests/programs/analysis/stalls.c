// Programs whose time goes to one known place. The argument chooses among them.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATE __attribute__((noipa))

enum { NODES = 1 << 19, STEPS = 3000000, ROUNDS = 40000000, DEPTH = 20000 };

struct node {
    struct node *next;
    char rest_of_cache_line[56];
};

static volatile uint64_t sink;

SEPARATE static struct node *make_ring(void)
{
    struct node *nodes = calloc(NODES, sizeof *nodes);
    for (uint32_t index = 0; index < NODES; index++) // a generator of full period
        nodes[index].next = &nodes[(index * 1664525 + 1013904223) % NODES];
    return nodes;
}

SEPARATE static struct node *chase(struct node *node, long steps)
{
    while (steps-- > 0)
        node = node->next; // the load
    return node;
}

SEPARATE static uint64_t square(uint64_t value, long rounds)
{
    while (rounds-- > 0)
        value = value * value + 3;
    return value;
}

SEPARATE static uint64_t by_tail_call(long rounds)
{
    return square(5, rounds);
}

SEPARATE static void light(void)
{
    sink = square(5, ROUNDS);
}

SEPARATE static void heavy(void)
{
    for (volatile int part = 0; part < 3; part++)
        sink = by_tail_call(ROUNDS);
}

SEPARATE static void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        heavy();
    sink = depth;
}

int main(int count, char **words)
{
    const char *choice = count > 1 ? words[1] : "";
    if (strcmp(choice, "chase") == 0)
        return !chase(make_ring(), STEPS);
    light();
    descend(strcmp(choice, "deep") == 0 ? DEPTH : 0);
    return 0;
}
