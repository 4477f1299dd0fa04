// Reads the registers that accesses depend on, from a stopped thread.
#include <cpuid.h>
#include <elf.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "arch/accesses.h"
#include "wide_registers.h"

// The parts of the XSAVE area.
enum { PART_YMM = 2, PART_MASKS = 5, PART_ZMM = 6, PART_HIGH_ZMM = 7 };
enum { XSAVE_LEAF = 0xd, XMM_OFFSET = 160, XSAVE_SIZE = 4096, LOW_VECTORS = 16 };
enum { XMM_SIZE = 16, YMM_SIZE = 32, ZMM_SIZE = 64 };

unsigned register_words(uint8_t name)
{
    return name < CLASS_MASK ? 1U << name / CLASS_SIZE : 1;
}

uint64_t registers_general(const struct registers *registers, uint8_t name)
{
    const struct user_regs_struct *user = &registers->user;
    const uint64_t values[] = {user->rax, user->rcx, user->rdx, user->rbx, user->rsp, user->rbp,
                               user->rsi, user->rdi, user->r8,  user->r9,  user->r10, user->r11,
                               user->r12, user->r13, user->r14, user->r15};
    return values[name];
}

uint64_t registers_thread_base(const struct registers *registers)
{
    return registers->user.fs_base;
}

static size_t offset_of_part(unsigned part)
{
    unsigned size, offset, unused[2];
    __cpuid_count(XSAVE_LEAF, part, size, offset, unused[0], unused[1]);
    return offset;
}

static void read_vector(const uint8_t *area, size_t number, uint8_t *vector)
{
    if (number >= LOW_VECTORS) {
        memcpy(vector, area + offset_of_part(PART_HIGH_ZMM) + (number - LOW_VECTORS) * ZMM_SIZE,
               ZMM_SIZE);
        return;
    }
    memcpy(vector, area + XMM_OFFSET + number * XMM_SIZE, XMM_SIZE);
    memcpy(vector + XMM_SIZE, area + offset_of_part(PART_YMM) + number * XMM_SIZE, XMM_SIZE);
    memcpy(vector + YMM_SIZE, area + offset_of_part(PART_ZMM) + number * YMM_SIZE, YMM_SIZE);
}

void register_read(struct thread *thread, uint8_t name, uint64_t *words)
{
    if (name < GENERAL_REGISTERS) {
        *words = registers_general(thread_registers(thread), name);
        return;
    }
    uint8_t area[XSAVE_SIZE] = {0}, value[ZMM_SIZE];
    ptrace(PTRACE_GETREGSET, thread->tid, NT_X86_XSTATE, &(struct iovec){area, sizeof area});
    size_t number = name % CLASS_SIZE;
    if (name >= CLASS_MASK)
        memcpy(value, area + offset_of_part(PART_MASKS) + number * sizeof *words, sizeof *words);
    else
        read_vector(area, number, value);
    memcpy(words, value, register_words(name) * sizeof *words);
}
