// Built with -mbranch-protection=standard. Given an argument, it checks that BTI is in force. It
// has no C library, because the linker marks a program for BTI only if all of its parts are.
// Exits with UNPROTECTED on a CPU without PAC and BTI, and otherwise with the line that failed.
#include <asm/hwcap.h>
#include <asm/sigcontext.h>
#include <asm/siginfo.h>
#include <asm/signal.h>
#include <asm/ucontext.h>
#include <asm/unistd.h>
#include <linux/auxvec.h>

#define EXPECT(condition) ((condition) ? (void)0 : (void)call(__NR_exit, __LINE__, 0, 0, 0))
enum { UNPROTECTED = 1, ROUNDS = 30 };

static volatile long ticks, refusals;

static long call(long number, long first, long second, long third, long fourth)
{
    register long x0 __asm__("x0") = first, x1 __asm__("x1") = second, x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth, x8 __asm__("x8") = number;
    __asm__ volatile("svc #0" : "+r"(x0) : "r"(x1), "r"(x2), "r"(x3), "r"(x8) : "memory");
    return x0;
}

__attribute__((noipa)) static void tick(void)
{
    ticks++;
}

// This one returns with retaa, and the others with autiasp and ret.
// NOLINTNEXTLINE(clang-diagnostic-ignored-attributes): Clang 14 lacks this form
__attribute__((noipa, target("arch=armv8.3-a"))) static void combined(void)
{
    tick();
    __asm__ volatile("");
}

__attribute__((noipa)) static void recurse(int depth) // NOLINT(misc-no-recursion)
{
    static void (*const volatile leaves[])(void) = {tick, combined};
    if (depth)
        recurse(depth - 1);
    leaves[depth & 1]();
    __asm__ volatile("");
}

// `bti j` takes jumps. `bti c` takes calls, and jumps through x16 or x17.
// NOLINTNEXTLINE(clang-diagnostic-ignored-attributes)
__attribute__((noipa, target("arch=armv8.5-a"))) static void use_signed_pointers(void)
{
    __asm__ volatile("adr x1, 1f\n pacia x1, sp\n braa x1, sp\n 1: bti j\n"
                     "adr x16, 2f\n pacizb x16\n brabz x16\n 2: bti c\n"
                     "adr x1, 3f\n mov x17, #5\n pacib x1, x17\n blrab x1, x17\n"
                     "adr x30, 3f\n paciza x30\n blraaz x30\n b 4f\n"
                     "3: pacibsp\n retab\n 4:" ::
                         : "x1", "x16", "x17", "x30");
}

static void on_refusal(int number, siginfo_t *details, struct ucontext *context)
{
    EXPECT(number == SIGILL && (unsigned long)details->si_addr == context->uc_mcontext.pc);
    context->uc_mcontext.pstate &= ~(3UL << 10); // the kind of the branch that led here
    refusals++;
}

__attribute__((noipa)) static void miss_landing_pads(void)
{
    __asm__ volatile("adr x1, 1f\n br x1\n 1: nop\n"
                     "adr x1, 2f\n blr x1\n 2: bti j" ::
                         : "x1", "x30");
}

static unsigned long auxiliary(const unsigned long *stack, unsigned long kind)
{
    for (stack += stack[0] + 2; *stack++;)
        continue;
    while (stack[0] && stack[0] != kind)
        stack += 2;
    return stack[1];
}

__attribute__((used)) static void run(const unsigned long *stack)
{
    if (!(auxiliary(stack, AT_HWCAP) & HWCAP_PACA) || !(auxiliary(stack, AT_HWCAP2) & HWCAP2_BTI))
        call(__NR_exit, UNPROTECTED, 0, 0, 0);
    struct sigaction action = {.sa_handler = (void *)on_refusal, .sa_flags = SA_SIGINFO};
    EXPECT(call(__NR_rt_sigaction, SIGILL, (long)&action, 0, sizeof action.sa_mask) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        recurse(9);
        use_signed_pointers();
    }
    EXPECT(ticks == 10L * ROUNDS);
    if (stack[0] > 1) {
        miss_landing_pads();
        EXPECT(refusals == 2);
    }
    call(__NR_exit, 0, 0, 0, 0);
}

__asm__(".globl _start\n _start: bti c\n mov x0, sp\n bl run");
