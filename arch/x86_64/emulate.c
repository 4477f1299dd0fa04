// Carries out branches, calls and returns in the tracer, for the breakpoint engine.
#include "arch/accesses.h"
#include "arch/instructions.h"
#include "zydis.h"

enum { ADDRESS_BITS = 47, OPCODE_LOOPNE = 0xe0, OPCODE_LOOPE, OPCODE_LOOP, OPCODE_JRCXZ };

static uint64_t register_value(const struct user_regs_struct *user, ZydisRegister name)
{
    if (name == ZYDIS_REGISTER_NONE)
        return 0;
    return name == ZYDIS_REGISTER_RIP
               ? user->rip
               : registers_general(&(struct registers){*user}, name - ZYDIS_REGISTER_RAX);
}

// The low bit of a condition code negates the test that the other bits choose.
static bool condition_holds(unsigned code, uint64_t flags)
{
    bool carry = flags & ZYDIS_CPUFLAG_CF, zero = flags & ZYDIS_CPUFLAG_ZF;
    bool sign = flags & ZYDIS_CPUFLAG_SF, overflow = flags & ZYDIS_CPUFLAG_OF;
    bool parity = flags & ZYDIS_CPUFLAG_PF, less = sign != overflow;
    const bool tests[] = {overflow, carry, zero, carry || zero, sign, parity, less, less || zero};
    return tests[code >> 1 & 7] != (code & 1);
}

static bool branch_is_taken(struct user_regs_struct *user, uint8_t opcode)
{
    bool zero = user->eflags & ZYDIS_CPUFLAG_ZF;
    switch (opcode) {
    case OPCODE_JRCXZ:
        return user->rcx == 0;
    case OPCODE_LOOP:
        return --user->rcx != 0;
    case OPCODE_LOOPE:
        return --user->rcx != 0 && zero;
    case OPCODE_LOOPNE:
        return --user->rcx != 0 && !zero;
    default:
        return condition_holds(opcode, user->eflags);
    }
}

// `user->rip` is already that of the next instruction.
static bool find_target(struct thread *thread, const struct user_regs_struct *user,
                        const ZydisDecodedOperand *operand, uint64_t *target)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *target = user->rip + operand->imm.value.s;
        return true;
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
        *target = register_value(user, operand->reg.value);
        return true;
    }
    remote_address address = register_value(user, operand->mem.base) + operand->mem.disp.value +
                             register_value(user, operand->mem.index) * operand->mem.scale +
                             (operand->mem.segment == ZYDIS_REGISTER_FS ? user->fs_base : 0);
    return thread_load(thread, address, target, sizeof *target);
}

bool instruction_emulate(struct thread *thread, const uint8_t *bytes, size_t length)
{
    struct decoded decoded;
    CHECK(decode_with_operands(bytes, length, &decoded));
    ZydisInstructionCategory category = decoded.instruction.meta.category;
    struct user_regs_struct user = thread_registers(thread)->user;
    user.rip += length;

    uint64_t target;
    bool found = category == ZYDIS_CATEGORY_RET
                     ? thread_load(thread, user.rsp, &target, sizeof target)
                     : find_target(thread, &user, &decoded.operands[0], &target);
    if (!found || target >> ADDRESS_BITS)
        return false;

    if (category == ZYDIS_CATEGORY_RET)
        user.rsp += sizeof target + decoded.instruction.raw.imm[0].value.u;
    if (category == ZYDIS_CATEGORY_CALL) {
        user.rsp -= sizeof user.rip;
        if (!thread_store(thread, user.rsp, &user.rip, sizeof user.rip))
            return false;
    }
    if (category != ZYDIS_CATEGORY_COND_BR || branch_is_taken(&user, decoded.instruction.opcode))
        user.rip = target;
    thread_change_registers(thread)->user = user;
    return true;
}

bool instruction_emulate_exclusive(struct thread *thread, const uint8_t *bytes,
                                   struct monitor *monitor)
{
    (void)thread, (void)bytes, (void)monitor;
    return false;
}
