// The result overwrites the first argument, so that is right only until the call returns.
#include "arch/syscalls.h"

#include <asm/ptrace.h>
#include <elf.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/memory.h"
#include "fields.h"

enum { NUMBER_REGISTER = 8 };

const long syscall_of_lane_register = -1;
const uint32_t syscall_audit_architecture = AUDIT_ARCH_AARCH64;

bool syscall_enables_shadow_stack(const struct syscall *call, struct syscall *undo)
{
    enum { SET_SHADOW_STACK_STATUS = 75, ENABLE = 1 }; // Linux 6.13
    *undo = (struct syscall){SYS_prctl, {SET_SHADOW_STACK_STATUS}};
    return call->number == SYS_prctl && (int)call->arguments[0] == SET_SHADOW_STACK_STATUS &&
           call->arguments[1] & ENABLE;
}

static struct syscall with_arguments(int number, const struct registers *registers)
{
    struct syscall call = {.number = number};
    memcpy(call.arguments, registers->user.regs, sizeof call.arguments);
    return call;
}

struct syscall syscall_prepared(const struct registers *registers)
{
    return with_arguments((int)registers->user.regs[NUMBER_REGISTER], registers);
}

struct syscall syscall_in_progress(const struct registers *registers)
{
    return with_arguments(registers->syscall, registers);
}

void syscall_prepare(struct registers *registers, uint64_t instruction, struct syscall call)
{
    registers_set_pc(registers, instruction);
    registers->user.regs[NUMBER_REGISTER] = call.number;
    memcpy(registers->user.regs, call.arguments, sizeof call.arguments);
}

long syscall_result(const struct registers *registers)
{
    return (long)registers->user.regs[0];
}

void syscall_set_result(struct registers *registers, long result)
{
    registers->user.regs[0] = result;
}

const bool signal_stops_forget_calls = true;

// During the stops of a system call, x7 holds only a note from the kernel to the tracer.
void registers_return_to(struct registers *registers, const struct registers *returning)
{
    uint64_t x7 = registers->user.regs[7];
    *registers = *returning;
    registers->user.regs[7] = x7;
}

// The SVE registers, or those of SME's streaming mode.
struct discarded {
    int set;
    struct iovec contents;
};

struct discarded *syscall_save_discarded(pid_t tid)
{
    enum { STREAMING_SET = 0x40b }; // NT_ARM_SSVE, which older C libraries lack
    static const int sets[] = {STREAMING_SET, NT_ARM_SVE};
    for (size_t index = 0; index < COUNT_OF(sets); index++) {
        struct user_sve_header header;
        if (ptrace(PTRACE_GETREGSET, tid, sets[index], &(struct iovec){&header, sizeof header}) ||
            (header.flags & SVE_PT_REGS_MASK) != SVE_PT_REGS_SVE)
            continue;
        struct discarded *discarded = allocate(sizeof *discarded + header.size);
        *discarded = (struct discarded){sets[index], {discarded + 1, header.size}};
        ptrace(PTRACE_GETREGSET, tid, sets[index], &discarded->contents);
        return discarded;
    }
    return NULL;
}

void syscall_restore_discarded(pid_t tid, struct discarded *discarded)
{
    if (discarded)
        ptrace(PTRACE_SETREGSET, tid, discarded->set, &discarded->contents);
    free(discarded);
}

long syscall_find_instruction(const uint8_t *code, size_t size)
{
    for (size_t offset = 0; offset + SYSCALL_LENGTH <= size; offset += SYSCALL_LENGTH)
        if (is_svc(word_at(code + offset)))
            return (long)offset;
    return -1;
}
