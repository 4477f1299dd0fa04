#include "arch/syscalls.h"

#include <linux/audit.h>
#include <string.h>
#include <sys/syscall.h>

const long syscall_of_lane_register = SYS_arch_prctl;
const uint32_t syscall_audit_architecture = AUDIT_ARCH_X86_64;

bool syscall_enables_shadow_stack(const struct syscall *call, struct syscall *undo)
{
    enum { ENABLE = 0x5001, DISABLE = 0x5002, SHADOW_STACK = 1 }; // Linux 6.6
    *undo = (struct syscall){SYS_arch_prctl, {DISABLE, SHADOW_STACK}};
    return call->number == SYS_arch_prctl && (int)call->arguments[0] == ENABLE &&
           call->arguments[1] == SHADOW_STACK;
}

static struct syscall with_arguments(uint64_t number, const struct user_regs_struct *user)
{
    // The kernel looks only at the low half of the number.
    return (struct syscall){(int)number,
                            {user->rdi, user->rsi, user->rdx, user->r10, user->r8, user->r9}};
}

struct syscall syscall_prepared(const struct registers *registers)
{
    return with_arguments(registers->user.rax, &registers->user);
}

struct syscall syscall_in_progress(const struct registers *registers)
{
    return with_arguments(registers->user.orig_rax, &registers->user);
}

void syscall_prepare(struct registers *registers, uint64_t instruction, struct syscall call)
{
    struct user_regs_struct *user = &registers->user;
    user->rip = instruction;
    user->rax = call.number;
    user->orig_rax = -1; // or the kernel might restart the call that the thread was in
    user->rdi = call.arguments[0];
    user->rsi = call.arguments[1];
    user->rdx = call.arguments[2];
    user->r10 = call.arguments[3];
    user->r8 = call.arguments[4];
    user->r9 = call.arguments[5];
}

long syscall_result(const struct registers *registers)
{
    return (long)registers->user.rax;
}

void syscall_set_result(struct registers *registers, long result)
{
    registers->user.rax = result;
}

const bool signal_stops_forget_calls = false;

void registers_return_to(struct registers *registers, const struct registers *returning)
{
    *registers = *returning;
}

struct discarded *syscall_save_discarded(pid_t tid)
{
    (void)tid;
    return NULL;
}

void syscall_restore_discarded(pid_t tid, struct discarded *discarded)
{
    (void)tid, (void)discarded;
}

long syscall_find_instruction(const uint8_t *code, size_t size)
{
    static const uint8_t instruction[SYSCALL_LENGTH] = {0x0f, 0x05};
    const uint8_t *found = memmem(code, size, instruction, sizeof instruction);
    return found ? found - code : -1;
}
