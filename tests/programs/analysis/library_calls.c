// Calls through lazily bound PLT stubs: one used five times, one used once, and one by a tail call.
#include <stdlib.h>
#include <unistd.h>

__attribute__((noipa)) static int calls_library(const char *text)
{
    return *text + getppid();
}

__attribute__((noipa)) static long only_jumps(long number)
{
    return labs(number);
}

int main(int count, char **words)
{
    for (int round = 0; round < count + 4; round++)
        calls_library(words[0]);
    return only_jumps(-1) + only_jumps(-2) != 3 || getpgrp() < 0;
}
