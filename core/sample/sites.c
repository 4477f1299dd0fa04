// libdw interprets the unwind tables once for each place. Nearly every rule is "base plus offset",
// and is kept in that form.
#include "sample/sites.h"

#include <dwarf.h>

#include "symbols/cfi.h"

static struct expression keep(struct sites *sites, const Dwarf_Op *operations, size_t count)
{
    Dwarf_Op *copy = pool_allocate(&sites->storage, count * sizeof *copy);
    memcpy(copy, operations, count * sizeof *copy);
    return (struct expression){copy, count};
}

static bool read_cfa_rule(struct sites *sites, Dwarf_Frame *frame, struct rule *rule)
{
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_cfa(frame, &operations, &count) != 0 || count == 0)
        return false;
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number < DWARF_REGISTER_COUNT)
        *rule = (struct rule){.base = operations->number, .offset = (int64_t)operations->number2};
    else
        *rule = (struct rule){.expression = keep(sites, operations, count)};
    return true;
}

enum fate { UNCHANGED, UNDEFINED, RECOVERABLE };

static enum fate read_register_rule(struct sites *sites, Dwarf_Frame *frame, int number,
                                    struct rule *rule)
{
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return UNCHANGED;
    if (count == 0)
        return operations ? UNDEFINED : UNCHANGED;

    uint8_t last = operations[count - 1].atom;
    *rule = (struct rule){.target = number,
                          .in_memory = last != DW_OP_stack_value && last != DW_OP_regx};
    size_t steps = count - (last == DW_OP_stack_value);
    bool from_cfa = operations[0].atom == DW_OP_call_frame_cfa;
    if (from_cfa && steps == 2 && operations[1].atom == DW_OP_plus_uconst)
        rule->offset = (int64_t)operations[1].number;
    else if (!from_cfa || steps != 1)
        rule->expression = keep(sites, operations, count);
    return RECOVERABLE;
}

static void read_rules(struct sites *sites, Dwarf_Frame *frame, struct site *site,
                       struct rule *rules)
{
    bool signal = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &signal);
    if (return_register < 0 || return_register >= DWARF_REGISTER_COUNT ||
        !read_cfa_rule(sites, frame, &site->cfa))
        return;
    site->kind = signal ? SITE_SIGNAL : SITE_ORDINARY;
    site->return_register = return_register;
    // Other undefined registers are left alone: libdw 0.188 calls an untouched %rbx undefined.
    for (int number = 0; number < DWARF_REGISTER_COUNT; number++) {
        enum fate fate = read_register_rule(sites, frame, number, &rules[site->rule_count]);
        if (fate == RECOVERABLE)
            site->rule_count++;
        else if (fate == UNDEFINED && number == return_register)
            site->kind = SITE_OUTERMOST;
    }
}

// A place is just before the trampoline's start, which is a return address, or in it.
static bool is_in_trampoline(struct place place)
{
    static const int offsets[] = {1, 0, SYSCALL_LENGTH - TRAMPOLINE_SIZE};
    for (size_t index = 0; index < COUNT_OF(offsets); index++) {
        struct place start = {place.module, place.address + offsets[index]};
        const uint8_t *code = module_bytes_at(start, TRAMPOLINE_SIZE);
        if (code && is_bare_trampoline(code))
            return true;
    }
    return false;
}

static void make_trampoline_rules(struct site *site, struct rule *rules)
{
    site->kind = SITE_SIGNAL;
    site->cfa = (struct rule){.base = DWARF_SP};
    site->return_register = DWARF_REGISTER_COUNT - 1;
    site->rule_count = DWARF_REGISTER_COUNT;
    for (int number = 0; number < DWARF_REGISTER_COUNT; number++)
        rules[number] = (struct rule){
            .target = number, .in_memory = true, .offset = bare_trampoline_slot(number)};
}

static struct site *site_new(struct sites *sites, struct place place)
{
    struct site head = {.place = place};
    struct rule rules[DWARF_REGISTER_COUNT];
    Dwarf_Frame *frame = module_frame_at(place);
    if (is_in_trampoline(place))
        make_trampoline_rules(&head, rules);
    else if (module_starts_go_stacks(place))
        head.kind = SITE_OUTERMOST;
    else if (frame)
        read_rules(sites, frame, &head, rules);
    free(frame);

    size_t rules_size = head.rule_count * sizeof *rules;
    struct site *site = pool_allocate(&sites->storage, sizeof head + rules_size);
    *site = head;
    memcpy(site->rules, rules, rules_size);
    return site;
}

struct site *sites_get(struct sites *sites, struct place place)
{
    union map_value *slot = map_slot(&sites->by_place, (uintptr_t)place.module, place.address);
    if (!slot->pointer)
        slot->pointer = site_new(sites, place);
    return slot->pointer;
}

void sites_free(struct sites *sites)
{
    map_free(&sites->by_place);
    pool_free(&sites->storage);
}
