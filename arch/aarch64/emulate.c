// Carries out instructions in the tracer: branches for the breakpoint engine, and exclusive loads
// and stores, which could never succeed with a stop between them.
#include "arch/instructions.h"
#include "arch/sampling.h"
#include "fields.h"

#define TAG_MASK (UINT64_C(0xff) << 56)

static uint64_t value_of(const struct user_regs_struct *user, unsigned name)
{
    return name == ZERO_REGISTER ? 0 : user->regs[name];
}

static void assign(struct user_regs_struct *user, unsigned name, uint64_t value)
{
    if (name != ZERO_REGISTER)
        user->regs[name] = value;
}

// The low bit of a condition code negates the test that the other bits choose.
static bool condition_holds(unsigned code, uint32_t state)
{
    bool negative = bits(state, 31, 31), zero = bits(state, 30, 30);
    bool carry = bits(state, 29, 29), overflow = bits(state, 28, 28);
    bool at_least = negative == overflow;
    const bool tests[] = {zero,           carry,    negative,         overflow,
                          carry && !zero, at_least, at_least && !zero};
    return code >> 1 == COUNT_OF(tests) || tests[code >> 1] != (code & 1);
}

static bool branch_is_taken(const struct user_regs_struct *user, uint32_t word)
{
    if (is_flag_branch(word))
        return condition_holds(bits(word, 3, 0), user->pstate);
    uint64_t value = value_of(user, field_d(word));
    bool wide = bits(word, 31, 31), when_set = bits(word, 24, 24);
    if (is_bit_branch(word))
        return (value >> (wide << 5 | bits(word, 23, 19)) & 1) == when_set;
    return is_direct_branch(word) || ((wide ? value : (uint32_t)value) != 0) == when_set;
}

// A signature is taken on trust: only the CPU has the key.
bool instruction_emulate(struct thread *thread, const uint8_t *bytes, size_t length)
{
    uint32_t word = word_at(bytes);
    struct registers *registers = thread_change_registers(thread);
    uint64_t pc = registers_pc(registers), target = pc + length;
    bool calls = is_direct_branch(word) && bits(word, 31, 31);
    if (is_register_branch(word)) {
        struct register_branch branch = register_branch_of(word);
        target = value_of(&registers->user, branch.target);
        target = (branch.authenticates ? return_address_plain(target) : target) & ~TAG_MASK;
        calls = branch.kind == BRANCH_CALL;
    } else if (branch_is_taken(&registers->user, word)) {
        target = pc + offset_of(word);
    }
    if (calls)
        registers->user.regs[LINK_REGISTER] = pc + length;
    registers_set_pc(registers, target);
    return true;
}

struct exclusive {
    remote_address address;
    size_t part, size; // a pair has two parts
    unsigned names[2];
};

static struct exclusive exclusive_of(const struct user_regs_struct *user, uint32_t word)
{
    size_t part = 1U << bits(word, 31, 30);
    return (struct exclusive){
        .address = (field_n(word) == SP ? user->sp : user->regs[field_n(word)]) & ~TAG_MASK,
        .part = part,
        .size = part << bits(word, 21, 21),
        .names = {field_d(word), field_a(word)}};
}

static bool load_exclusive(struct thread *thread, struct exclusive access, struct monitor *monitor)
{
    if (!thread_load(thread, access.address, monitor->value, access.size))
        return false;
    monitor->address = access.address;
    for (size_t index = 0; index < access.size / access.part; index++) {
        uint64_t value = 0;
        memcpy(&value, monitor->value + index * access.part, access.part);
        assign(&thread_change_registers(thread)->user, access.names[index], value);
    }
    return true;
}

// It succeeds if the memory still holds what was loaded.
static bool store_exclusive(struct thread *thread, struct exclusive access, unsigned status,
                            struct monitor *monitor)
{
    struct user_regs_struct *user = &thread_change_registers(thread)->user;
    uint8_t now[sizeof monitor->value], wanted[sizeof now];
    for (size_t index = 0; index < access.size / access.part; index++) {
        uint64_t value = value_of(user, access.names[index]);
        memcpy(wanted + index * access.part, &value, access.part);
    }
    if (!thread_load(thread, access.address, now, access.size))
        return false;
    bool unchanged =
        monitor->address == access.address && !memcmp(now, monitor->value, access.size);
    if (unchanged && !thread_store(thread, access.address, wanted, access.size))
        return false;
    monitor->address = 0;
    assign(user, status, !unchanged);
    return true;
}

// At the stops of a system call, the kernel keeps x7 from the tracer.
static bool names_hidden_register(const struct thread *thread, uint32_t word)
{
    enum { HIDDEN = 7 };
    return !thread->at_signal_stop && (field_d(word) == HIDDEN || field_n(word) == HIDDEN ||
                                       field_a(word) == HIDDEN || field_m(word) == HIDDEN);
}

bool instruction_emulate_exclusive(struct thread *thread, const uint8_t *bytes,
                                   struct monitor *monitor)
{
    uint32_t word = word_at(bytes);
    bool left_to_cpu = is_exclusive(word) && names_hidden_register(thread, word);
    if (is_clear_exclusive(word) || left_to_cpu) // the store fails, and the program tries again
        monitor->address = 0;
    if (!is_exclusive(word) || left_to_cpu)
        return false;
    struct exclusive access = exclusive_of(&thread_registers(thread)->user, word);
    if (access.address % access.size)
        return false;
    thread_wait_for_others(thread);
    bool done = bits(word, 22, 22) ? load_exclusive(thread, access, monitor)
                                   : store_exclusive(thread, access, field_m(word), monitor);
    if (done)
        registers_set_pc(thread_change_registers(thread),
                         registers_pc(thread_registers(thread)) + sizeof word);
    return done;
}
