// Copies memory while a timer, and a fault in each page, interrupt it. Prints the bytes copied.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { PAGE = 1 << 16, SIZE = 16 * PAGE, ROUNDS = 8 };

static _Alignas(PAGE) char source[SIZE], target[SIZE];

static void on_signal(int number, siginfo_t *signal, void *context)
{
    (void)context;
    if (number == SIGSEGV)
        mprotect((void *)((uintptr_t)signal->si_addr / PAGE * PAGE), PAGE, PROT_READ | PROT_WRITE);
}

__attribute__((noipa)) static void copy_by_loop(volatile char *to, const volatile char *from,
                                                long size)
{
    while (size--)
        *to++ = *from++;
}

__attribute__((noipa)) static void copy_by_string(char *to, const char *from, long size)
{
#ifdef __x86_64__
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
#else
    while (size--)
        *(volatile char *)to++ = *from++;
#endif
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGALRM, &action, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        mprotect(target, SIZE, PROT_NONE);
        copy_by_loop(target, source, SIZE);
        mprotect(target, SIZE, PROT_NONE);
        copy_by_string(target, source, SIZE);
    }
    printf("%d\n", ROUNDS * SIZE);
}
