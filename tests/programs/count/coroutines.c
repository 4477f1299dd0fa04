// Two coroutines take turns with the main program.
#include <ucontext.h>

#include "hazard.h"

static ucontext_t contexts[3];
static char stacks[3][1 << 16];

__attribute__((noinline)) static void pass_turn(int from)
{
    tick();
    swapcontext(&contexts[from], &contexts[(from + 1) % 3]);
    __asm__ volatile("");
}

static void coroutine(int number)
{
    for (;;)
        pass_turn(number);
}

int main(int count, char **arguments)
{
    for (int number = 1; number < 3; number++) {
        getcontext(&contexts[number]);
        contexts[number].uc_stack = (stack_t){.ss_sp = stacks[number], .ss_size = sizeof *stacks};
        makecontext(&contexts[number], (void (*)(void))coroutine, 1, number);
    }
    for (long round = scale(count, arguments) > 1 ? 1000 : 5; round > 0; round--)
        pass_turn(0);
    return report_ticks(0);
}
