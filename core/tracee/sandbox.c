#include "tracee/sandbox.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tracee/tracee.h"

bool sandbox_is_extended_by(const struct syscall *call)
{
    int first = (int)call->arguments[0], second = (int)call->arguments[1];
    return (call->number == SYS_seccomp && first == SECCOMP_SET_MODE_FILTER) ||
           (call->number == SYS_prctl && first == PR_SET_SECCOMP && second == SECCOMP_MODE_FILTER);
}

static size_t size_of(struct sock_fprog program)
{
    return program.len * sizeof *program.filter;
}

static void add_filter(filter_list *filters, struct sock_fprog program)
{
    program.filter = memcpy(allocate(size_of(program)), program.filter, size_of(program));
    VEC_PUSH(filters, program);
}

void sandbox_follow(struct thread *thread, const struct syscall *call)
{
    struct sock_fprog program;
    struct sock_filter code[BPF_MAXINSNS];
    if (sandbox_is_extended_by(call) &&
        thread_read(thread, call->arguments[2], &program, sizeof program) == sizeof program &&
        program.len && program.len <= BPF_MAXINSNS &&
        thread_read(thread, (uintptr_t)program.filter, code, size_of(program)) == size_of(program))
        add_filter(&thread->process->filters, (struct sock_fprog){program.len, code});
}

static uint32_t calculate(uint16_t code, uint32_t left, uint32_t right)
{
    enum { SHIFTS = 32 };
    switch (BPF_OP(code)) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return right ? left / right : 0;
    case BPF_OR:
        return left | right;
    case BPF_AND:
        return left & right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % SHIFTS;
    case BPF_RSH:
        return left >> right % SHIFTS;
    default:
        return -left;
    }
}

static uint32_t jump_length(struct sock_filter jump, uint32_t left, uint32_t right)
{
    unsigned test = BPF_OP(jump.code);
    bool holds = test == BPF_JEQ   ? left == right
                 : test == BPF_JGT ? left > right
                 : test == BPF_JGE ? left >= right
                                   : left & right;
    return test == BPF_JA ? jump.k : holds ? jump.jt : jump.jf;
}

static uint32_t fetch(struct sock_filter load, const struct seccomp_data *data,
                      const uint32_t *cells)
{
    uint32_t word = BPF_MODE(load.code) == BPF_LEN ? sizeof *data : load.k;
    if (BPF_MODE(load.code) == BPF_ABS && load.k <= sizeof *data - sizeof word)
        memcpy(&word, (const char *)data + load.k, sizeof word);
    return BPF_MODE(load.code) == BPF_MEM ? cells[load.k % BPF_MEMWORDS] : word;
}

static uint32_t verdict_of(struct sock_fprog program, const struct seccomp_data *data)
{
    uint32_t a = 0, x = 0, cells[BPF_MEMWORDS] = {0};
    for (size_t next = 0; next < program.len; next++) {
        struct sock_filter step = program.filter[next];
        unsigned class = BPF_CLASS(step.code);
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
        if (class == BPF_RET)
            return BPF_RVAL(step.code) == BPF_A ? a : step.k;
        if (class == BPF_LD || class == BPF_LDX)
            *(class == BPF_LD ? &a : &x) = fetch(step, data, cells);
        else if (class == BPF_ST || class == BPF_STX)
            cells[step.k % BPF_MEMWORDS] = class == BPF_ST ? a : x;
        else if (class == BPF_ALU)
            a = calculate(step.code, a, operand);
        else if (class == BPF_JMP)
            next += jump_length(step, a, operand);
        else
            a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
    }
    return SECCOMP_RET_ALLOW; // the kernel has refused this filter
}

bool sandbox_permits(const filter_list *filters, const struct syscall *call, uint64_t instruction)
{
    struct seccomp_data data = {.nr = (int)call->number,
                                .arch = syscall_audit_architecture,
                                .instruction_pointer = instruction + SYSCALL_LENGTH};
    memcpy(data.args, call->arguments, sizeof data.args);
    VEC_EACH (filter, filters) {
        uint32_t action = verdict_of(*filter, &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return true;
}

void sandbox_inherit(filter_list *filters, const filter_list *parent)
{
    VEC_EACH (filter, parent)
        add_filter(filters, *filter);
}

void sandbox_free(filter_list *filters)
{
    VEC_EACH (filter, filters)
        free(filter->filter);
    VEC_FREE(filters);
}
