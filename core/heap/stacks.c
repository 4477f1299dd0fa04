// The call stacks of allocations. The tracer unwinds a stack that has a return address which is new
// to the stubs, and gives them the steps that it took.
#include <dwarf.h>
#include <sys/param.h>

#include "heap/collector.h"

#define UNKNOWN_CALLER UINT32_MAX
enum { FORGOTTEN = 1 }; // in place of a return address

struct lesson {
    uint64_t address;
    struct step step;
};

typedef VEC(struct lesson) lesson_list;

static bool is_from_fp(const Dwarf_Op *operation)
{
    return operation->atom == DW_OP_breg0 + DWARF_FP;
}

// gcc's, for a function that aligns its stack: the frame pointer points at its own saved value.
static bool is_realigned(const struct site *site, const struct rule *fp)
{
    const Dwarf_Op *cfa = site->cfa.expression.operations;
    const Dwarf_Op *last =
        fp && fp->expression.count ? &fp->expression.operations[fp->expression.count - 1] : NULL;
    return site->cfa.expression.count == 2 && is_from_fp(cfa) && cfa[1].atom == DW_OP_deref &&
           last && is_from_fp(last) && last->number == 0;
}

static const struct rule *rule_for(const struct site *site, int number)
{
    for (const struct rule *rule = site->rules; rule < site->rules + site->rule_count; rule++)
        if (rule->target == number)
            return rule;
    return NULL;
}

static bool is_slot(const struct rule *rule)
{
    return rule && rule->in_memory && !rule->expression.count && rule->offset;
}

static struct step step_of(const struct site *site)
{
    if (site->kind == SITE_OUTERMOST || site->kind == SITE_WITHOUT_CFI)
        return (struct step){.kind =
                                 site->kind == SITE_OUTERMOST ? STEP_OUTERMOST : STEP_NO_FURTHER};
    const struct rule *fp = rule_for(site, DWARF_FP), *link = rule_for(site, site->return_register);
    if (site->kind == SITE_SIGNAL || !is_slot(link))
        return (struct step){.kind = STEP_ASK};
    struct step step = {.cfa = (int32_t)site->cfa.offset,
                        .return_slot = (int32_t)link->offset,
                        .fp_slot = fp ? (int32_t)fp->offset : 0};
    if (is_realigned(site, fp)) {
        step.kind = STEP_REALIGNED;
        step.cfa = (int32_t)site->cfa.expression.operations->number;
    } else if (!site->cfa.expression.count && (!fp || is_slot(fp))) {
        step.kind = site->cfa.base == DWARF_SP   ? STEP_FROM_SP
                    : site->cfa.base == DWARF_FP ? STEP_FROM_FP
                                                 : STEP_NO_FURTHER;
    }
    return step;
}

// Past half the table, stacks with further addresses are only slower.
static bool add_step(struct heap_space *space, uint64_t return_address, struct step step)
{
    struct step_entry *steps = space->log->steps;
    size_t index = step_table_start(return_address);
    while (steps[index].return_address && steps[index].return_address != return_address)
        index = (index + 1) % STEP_TABLE_SIZE;
    if (steps[index].return_address || space->steps.count >= STEP_TABLE_SIZE / 2)
        return false;
    VEC_PUSH(&space->steps, index);
    steps[index].step = step;
    steps[index].return_address = return_address;
    return true;
}

// A program that runs again, as a compiler does under make, gets at once what its module needed
// before.
static void teach(struct heap *heap, struct heap_space *space, struct place place,
                  remote_address return_address, struct step step)
{
    uint64_t bias = return_address - place.address;
    union map_value *slot = map_slot(&heap->lessons, (uintptr_t)place.module, 0);
    if (!slot->pointer)
        slot->pointer = NEW(lesson_list);
    lesson_list *lessons = slot->pointer;
    if (!map_slot(&space->taught, (uintptr_t)place.module, bias)->number++)
        VEC_EACH (lesson, lessons)
            add_step(space, bias + lesson->address, lesson->step);
    if (add_step(space, return_address, step) && step.kind != STEP_NO_FURTHER)
        VEC_PUSH(lessons, (struct lesson){place.address, step});
}

void stacks_free(struct heap *heap)
{
    MAP_EACH (entry, &heap->lessons) {
        VEC_FREE((lesson_list *)entry->value.pointer);
        free(entry->value.pointer);
    }
    map_free(&heap->lessons);
    map_free(&heap->frames);
    sites_free(&heap->sites);
    VEC_FREE(&heap->stack);
}

static size_t read_stack(void *thread, remote_address from, void *to, size_t size)
{
    return thread_read(thread, from, to, size);
}

static enum unwound unwind(struct heap *heap, struct thread *thread, struct heap_thread *state)
{
    struct thread_log *log = state->log;
    struct unwinder unwinder = {
        .sites = &heap->sites, .code = &state->space->code, .stack = &heap->stack};
    struct stack_memory memory = {.fetch = read_stack, .source = thread};
    struct frame_registers registers = {
        .pc = log->question.return_address - 1,
        .values = {[DWARF_SP] = log->question.sp, [DWARF_FP] = log->question.fp}};
    enum unwound result =
        unwind_start(&unwinder, &registers) ? UNWOUND_A_FRAME : UNWOUND_TO_UNKNOWN;
    uint32_t count = 0;
    while (result == UNWOUND_A_FRAME && count < DEPTH_LIMIT) {
        uint64_t return_address = unwinder.site_address + 1;
        log->walked[count++].return_address = return_address;
        const struct site *site = VEC_LAST(&heap->stack).site;
        struct step step = step_of(site);
        result = step.kind == STEP_NO_FURTHER ? UNWOUND_TO_EDGE : unwind_step(&unwinder, &memory);
        // Stubs read the stack without a net, so they get no step that has just failed.
        if (result == UNWOUND_TO_EDGE || result == UNWOUND_TO_NONSENSE)
            step.kind = STEP_NO_FURTHER;
        teach(heap, state->space, site->place, return_address, step);
    }
    heap_set_stack(log, state->space->log->salt, 0, count, result != UNWOUND_ALL);
    return result;
}

void stacks_answer(struct heap *heap, struct thread *thread)
{
    struct heap_thread *state = heap_thread_of(heap, thread);
    struct thread_log *log = state->log;
    struct heap_space *space = state->space;
    enum unwound result = space->has_new_code ? UNWOUND_TO_UNKNOWN : unwind(heap, thread, state);
    if (result == UNWOUND_TO_UNKNOWN) {
        space->has_new_code = false;
        code_map_refresh(&space->code, heap->modules, thread->tid);
        unwind(heap, thread, state);
    }
    if (log->question.missing && !code_map_find(&space->code, log->question.missing - 1).module)
        add_step(space, log->question.missing, (struct step){.kind = STEP_NO_CODE});
    log->question.return_address = log->question.missing = 0;
}

// Entries are not used again, since a stub may be reading one.
void stacks_forget(struct heap *heap, struct heap_space *space, const struct image *image)
{
    struct step_entry *steps = space->log->steps;
    VEC_EACH (index, &space->steps)
        if (steps[*index].return_address - 1 - image->start < image->end - image->start)
            steps[*index].return_address = FORGOTTEN;
    map_free(&space->taught);
    space->log->salt = ++heap->salts * GOLDEN_RATIO;
}

static row_id frame_row(struct heap *heap, row_id caller, struct place place)
{
    row_id module = module_row(place.module);
    union map_value *slot = map_slot(&heap->frames, (uint64_t)caller << 32 | module, place.address);
    bool truncated = caller == UNKNOWN_CALLER;
    if (!slot->number)
        slot->number =
            PROFILE_ADD(heap->profile, heap_frames, .caller = truncated ? 0 : caller,
                        .module = module, .address = place.address, .truncated = truncated);
    return slot->number;
}

static uint64_t next_depth(const struct thread_log *log)
{
    return MIN(log->stacks[log->stacks_read % STACK_RING] >> 1, DEPTH_LIMIT);
}

void stacks_skip(struct heap_thread *thread)
{
    thread->log->stacks_read += 1 + next_depth(thread->log);
}

row_id stacks_read(struct heap *heap, const struct heap_thread *thread)
{
    const struct thread_log *log = thread->log;
    uint64_t start = log->stacks_read;
    row_id frame = log->stacks[start % STACK_RING] & 1 ? UNKNOWN_CALLER : 0;
    for (uint64_t index = 1, depth = next_depth(log); index <= depth; index++) {
        uint64_t return_address = log->stacks[(start + index) % STACK_RING];
        struct place place = code_map_find(&thread->space->code, return_address - 1);
        frame = place.module ? frame_row(heap, frame, place) : UNKNOWN_CALLER;
    }
    return frame == UNKNOWN_CALLER ? 0 : frame;
}
