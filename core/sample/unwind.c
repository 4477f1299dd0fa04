// A step either adds a frame in known code, or changes nothing.
#include "sample/unwind.h"

// More than an 8 MiB stack can hold. It ends a walk that circles through signal frames.
enum { DEPTH_LIMIT = 1 << 20 };

struct caller {
    struct frame_registers registers;
    remote_address return_slot;
    bool sp_is_vague;
};

static bool compute(const struct rule *rule, const struct frame_registers *registers, uint64_t base,
                    struct stack_memory *memory, uint64_t *result)
{
    if (rule->expression.count)
        return expression_evaluate(rule->expression, registers, base, memory, result);
    *result = base + rule->offset;
    return true;
}

static bool find_cfa(const struct unwinder *unwinder, const struct site *site,
                     struct stack_memory *memory, uint64_t *cfa)
{
    const struct frame_registers *registers = &unwinder->registers;
    // The frame pointer points at its own saved value.
    for (size_t index = 0; unwinder->sp_is_vague && index < site->rule_count; index++) {
        const struct rule *rule = &site->rules[index];
        if (rule->target == DWARF_FP && rule->in_memory && !rule->expression.count) {
            *cfa = registers->values[DWARF_FP] - rule->offset;
            return true;
        }
    }
    return compute(&site->cfa, registers, registers->values[site->cfa.base], memory, cfa);
}

static bool follow_rules(const struct unwinder *unwinder, const struct site *site,
                         struct stack_memory *memory, struct caller *caller)
{
    const struct frame_registers *registers = &unwinder->registers;
    uint64_t cfa = 0;
    if (!find_cfa(unwinder, site, memory, &cfa))
        return false;
    uint64_t *values = caller->registers.values;
    values[DWARF_SP] = cfa;
    for (const struct rule *rule = site->rules; rule < site->rules + site->rule_count; rule++) {
        uint64_t result = 0;
        if (!compute(rule, registers, cfa, memory, &result))
            return false;
        if (!rule->in_memory) {
            values[rule->target] = result;
            continue;
        }
        // In an epilogue the rules still name the slots of registers that were already popped.
        if (result < registers->values[DWARF_SP] && !rule->expression.count)
            continue;
        if (!stack_memory_read(memory, result, &values[rule->target]))
            return false;
        if (rule->target == site->return_register)
            caller->return_slot = result;
    }
    caller->registers.pc = values[site->return_register];
    return true;
}

// Whether the innermost function has saved its link register, and may have used it again since.
static bool has_saved_link(const struct unwinder *unwinder, struct stack_memory *memory)
{
    const uint64_t *values = unwinder->registers.values;
    uint64_t saved = 0;
    if (stack_memory_read(memory, values[DWARF_FP] + sizeof saved, &saved) &&
        saved == values[DWARF_RETURN])
        return true;
    struct place here = VEC_LAST(unwinder->stack).site->place;
    struct place link = code_map_find(unwinder->code, return_address_plain(values[DWARF_RETURN]));
    struct function_bounds function;
    return link.module == here.module && module_function_at(here, &function) &&
           link.address > function.start && link.address < function.end;
}

// For an innermost function that has not touched the stack: a stub, or hand-written code.
static bool follow_bare_call(const struct unwinder *unwinder, struct stack_memory *memory,
                             struct caller *caller)
{
    uint64_t sp = unwinder->registers.values[DWARF_SP];
    uint64_t saved = unwinder->registers.values[DWARF_RETURN];
    if (CALL_PUSHES ? !stack_memory_read(memory, sp, &saved) : has_saved_link(unwinder, memory))
        return false;
    if (!code_map_find(unwinder->code, return_address_plain(saved)).module)
        return false;
    caller->return_slot = CALL_PUSHES ? sp : 0;
    caller->registers.pc = saved;
    caller->registers.values[DWARF_SP] = sp + CALL_PUSHES;
    return true;
}

static bool follow_frame_pointer(const struct frame_registers *registers,
                                 struct stack_memory *memory, struct caller *caller)
{
    uint64_t record = registers->values[DWARF_FP];
    caller->return_slot = record + sizeof record;
    caller->registers.values[DWARF_SP] = record + 2 * sizeof record;
    // A record that no call began can lie anywhere in its frame.
    caller->sp_is_vague = !CALL_PUSHES;
    return record >= registers->values[DWARF_SP] && record % sizeof record == 0 &&
           stack_memory_read(memory, record, &caller->registers.values[DWARF_FP]) &&
           stack_memory_read(memory, caller->return_slot, &caller->registers.pc);
}

static bool find_caller(const struct unwinder *unwinder, const struct site *site,
                        struct stack_memory *memory, struct caller *caller)
{
    if (site->kind != SITE_WITHOUT_CFI)
        return follow_rules(unwinder, site, memory, caller);
    return (unwinder->stack->count == 1 && follow_bare_call(unwinder, memory, caller)) ||
           follow_frame_pointer(&unwinder->registers, memory, caller);
}

static struct site *site_at(const struct unwinder *unwinder, remote_address address)
{
    if (unwinder->stack->count && address == unwinder->site_address)
        return VEC_LAST(unwinder->stack).site;
    struct place place = code_map_find(unwinder->code, address);
    return place.module ? sites_get(unwinder->sites, place) : NULL;
}

static bool add_frame(struct unwinder *unwinder, const struct caller *caller,
                      remote_address address)
{
    struct site *site = site_at(unwinder, address);
    if (!site)
        return false;
    VEC_PUSH(unwinder->stack, (struct stack_frame){.site = site,
                                                   .sp = caller->registers.values[DWARF_SP],
                                                   .return_slot = caller->return_slot,
                                                   .saved_return = caller->registers.pc});
    unwinder->registers = caller->registers;
    unwinder->sp_is_vague = caller->sp_is_vague;
    unwinder->site_address = address;
    return true;
}

bool unwind_start(struct unwinder *unwinder, const struct frame_registers *registers)
{
    unwinder->stack->count = 0;
    return add_frame(unwinder, &(struct caller){.registers = *registers}, registers->pc);
}

// Start-up code that has no unwind tables marks the end by clearing the frame pointer.
static bool is_outermost(const struct unwinder *unwinder, const struct site *site)
{
    return site->kind == SITE_OUTERMOST ||
           (site->kind == SITE_WITHOUT_CFI && unwinder->stack->count > 1 &&
            !unwinder->registers.values[DWARF_FP]);
}

// Stacks grow down. Only a signal handler can be on another one, and only a function that was
// stopped, rather than making a call, can have no frame at all.
static bool moves_outward(const struct unwinder *unwinder, const struct caller *caller)
{
    const struct stack_frame *last = &VEC_LAST(unwinder->stack);
    bool stopped = unwinder->stack->count == 1 || last[-1].site->kind == SITE_SIGNAL;
    uint64_t sp = caller->registers.values[DWARF_SP];
    return last->site->kind == SITE_SIGNAL || sp > last->sp || (stopped && sp == last->sp);
}

enum unwound unwind_step(struct unwinder *unwinder, struct stack_memory *memory)
{
    const struct site *site = VEC_LAST(unwinder->stack).site;
    if (is_outermost(unwinder, site))
        return UNWOUND_ALL;
    struct caller caller = {.registers = unwinder->registers};
    memory->missed = false;
    if (!find_caller(unwinder, site, memory, &caller))
        return memory->missed ? UNWOUND_TO_EDGE : UNWOUND_TO_NONSENSE;
    if (!moves_outward(unwinder, &caller) || unwinder->stack->count >= DEPTH_LIMIT)
        return UNWOUND_TO_NONSENSE;
    // A call can be the last instruction of its function, so look just before where it returns.
    remote_address address =
        return_address_plain(caller.registers.pc) - (site->kind != SITE_SIGNAL);
    return add_frame(unwinder, &caller, address) ? UNWOUND_A_FRAME : UNWOUND_TO_UNKNOWN;
}

enum unwound unwind_rest(struct unwinder *unwinder, struct stack_memory *memory)
{
    enum unwound result = UNWOUND_A_FRAME;
    while (result == UNWOUND_A_FRAME)
        result = unwind_step(unwinder, memory);
    return result;
}
