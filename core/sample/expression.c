// A stack machine. Its input comes from the profiled binary, so every step is checked.
#include "sample/expression.h"

#include <dwarf.h>

enum { STACK_LIMIT = 16, WORD_BITS = 64 };

struct machine {
    uint64_t stack[STACK_LIMIT];
    size_t depth;
    bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
    if (machine->depth < STACK_LIMIT)
        machine->stack[machine->depth++] = value;
    else
        machine->failed = true;
}

static uint64_t pop(struct machine *machine)
{
    if (machine->depth)
        return machine->stack[--machine->depth];
    machine->failed = true;
    return 0;
}

static void push_register(struct machine *machine, const struct frame_registers *registers,
                          uint64_t number, uint64_t offset)
{
    if (number < DWARF_REGISTER_COUNT)
        push(machine, registers->values[number] + offset);
    else
        machine->failed = true;
}

static uint64_t combine(struct machine *machine, uint8_t atom)
{
    uint64_t right = pop(machine);
    uint64_t left = pop(machine);
    switch (atom) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_shl:
        return right < WORD_BITS ? left << right : 0;
    case DW_OP_shr:
        return right < WORD_BITS ? left >> right : 0;
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        machine->failed = true;
        return 0;
    }
}

static void execute(struct machine *machine, const Dwarf_Op *operation,
                    const struct frame_registers *registers, uint64_t cfa,
                    struct stack_memory *memory)
{
    uint64_t word = 0;
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        push(machine, operation->atom - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(machine, operation->number);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(machine, registers, operation->atom - DW_OP_breg0, operation->number);
        break;
    case DW_OP_bregx:
        push_register(machine, registers, operation->number, operation->number2);
        break;
    case DW_OP_regx:
        push_register(machine, registers, operation->number, 0);
        break;
    case DW_OP_call_frame_cfa:
        push(machine, cfa);
        break;
    case DW_OP_plus_uconst:
        push(machine, pop(machine) + operation->number);
        break;
    case DW_OP_deref:
        machine->failed |= !stack_memory_read(memory, pop(machine), &word);
        push(machine, word);
        break;
    case DW_OP_dup:
        word = pop(machine);
        push(machine, word);
        push(machine, word);
        break;
    case DW_OP_drop:
        pop(machine);
        break;
    case DW_OP_nop:
    case DW_OP_stack_value:
        break;
    default:
        push(machine, combine(machine, operation->atom));
    }
}

bool expression_evaluate(struct expression expression, const struct frame_registers *registers,
                         uint64_t cfa, struct stack_memory *memory, uint64_t *result)
{
    struct machine machine = {0};
    for (size_t index = 0; index < expression.count && !machine.failed; index++)
        execute(&machine, &expression.operations[index], registers, cfa, memory);
    *result = pop(&machine);
    return !machine.failed;
}
