// Two levels of inlining, and a function that --gc-sections discards.
#include <stdio.h>

static volatile long sink;

static inline __attribute__((always_inline)) void innermost(long value)
{
    sink = value * 3; // mark: innermost
}

static inline __attribute__((always_inline)) void middle(long value)
{
    sink = 1;
    innermost(value); // mark: middle
}

void outermost(long count);
__attribute__((noinline)) void outermost(long count)
{
    for (long index = 0; index < count; index++)
        middle(index); // mark: outermost
}

// Left at address 0, its lines reach beyond the start of the real code.
#define FOUR(statement) statement statement statement statement
#define STEP(value) middle(value);
void discarded(void);
void discarded(void)
{
    FOUR(FOUR(FOUR(FOUR(FOUR(STEP(7)))))) // mark: discarded
}

int main(int count, char **words)
{
    outermost(count * 1000L);
    return puts(words[0]) < 0;
}
