// Real-time signals arrive in order, with their values, on the alternate stack.
#include "hazard.h"

static char alternate[1 << 16];
static volatile int next;

HANDLER(on_signal)
{
    char *here = (char *)&number;
    EXPECT(here > alternate && here < alternate + sizeof alternate);
    EXPECT(details->si_code == SI_QUEUE && details->si_value.sival_int == next++);
    tick();
}

static void *send_signals(void *times)
{
    mask(SIG_BLOCK, SIGRTMIN);
    for (int value = next, end = value + *(int *)times; value < end; value++)
        while (sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = value}) != 0)
            usleep(100);
    return NULL;
}

int main(int count, char **arguments)
{
    int times = scale(count, arguments) > 1 ? 500 : 5;
    EXPECT(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    handle(SIGRTMIN, on_signal, SA_ONSTACK);
    send_signals(&times);
    mask(SIG_UNBLOCK, SIGRTMIN);
    EXPECT(next == times);

    pthread_t sender;
    EXPECT(pthread_create(&sender, NULL, send_signals, &times) == 0);
    while (next < 2 * times)
        tick();
    pthread_join(sender, NULL);
    return report_ticks(0);
}
