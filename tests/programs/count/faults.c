// Handlers repair a fault, step over it, or jump out of it.
#include <setjmp.h>

#include "hazard.h"
#include "machine.h"

static sigjmp_buf escape;
static void (*volatile *page)(void);
static char alternate[1 << 16];

HANDLER(repair)
{
    EXPECT(details->si_addr == page && is_own_code((void *)CONTEXT_PC(context)));
    mprotect((void *)page, getpagesize(), PROT_READ | PROT_WRITE);
}

HANDLER(step_over)
{
    EXPECT(details->si_addr == (void *)CONTEXT_PC(context) && is_own_code(details->si_addr));
    CONTEXT_PC(context) += ILLEGAL_LENGTH;
}

HANDLER(jump_out)
{
    siglongjmp(escape, 1);
}

__attribute__((noinline)) static void overflow(volatile long depth) // NOLINT(misc-no-recursion)
{
    if (depth >= 0)
        overflow(depth + 1);
    __asm__ volatile("");
}

static void *overflow_stack(void *unused)
{
    EXPECT(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL) == 0);
    if (!sigsetjmp(escape, 1))
        overflow(0);
    tick();
    return unused;
}

static void call_wild(void (*target)(void))
{
    if (!sigsetjmp(escape, 1)) {
        target();
        EXPECT(!"reached");
    }
    tick();
}

int main(void)
{
    page = mmap(NULL, getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, repair, 0);
    *page = tick;
    for (int round = 0; round < 3; round++) {
        mprotect((void *)page, getpagesize(), PROT_NONE);
        ((void (**)(void))page)[0]();
    }

    handle(SIGILL, step_over, 0);
    __asm__ volatile(ILLEGAL_INSTRUCTION);
    tick();

    handle(SIGSEGV, jump_out, SA_ONSTACK);
    call_wild((void (*)(void))8);
    call_wild((void (*)(void))page);

    pthread_attr_t small;
    pthread_t thread;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, sysconf(_SC_THREAD_STACK_MIN));
    EXPECT(pthread_create(&thread, &small, overflow_stack, NULL) == 0);
    pthread_join(thread, NULL);
    return report_ticks(0);
}
