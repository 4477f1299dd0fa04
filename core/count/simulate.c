#include "count/simulate.h"

// Under `step` each instruction is a passage of its own.
struct single {
    struct passage *passage;
    uint8_t capture_count;
    struct capture captures[];
};

struct step_in_progress {
    const struct single *single; // or NULL
    uint64_t record[RECORD_WORDS];
};

void simulate_start_thread(struct counted_thread *thread)
{
    struct counted_space *space = thread->space;
    if (!thread->counter->sim)
        return;
    if (!space->number)
        space->number = ++thread->counter->spaces;
    thread->sim = sim_thread_new(thread->counter->sim, &space->passages, space->number);
    thread->step = NEW(struct step_in_progress);
}

void simulate_finish_thread(struct counted_thread *thread)
{
    if (thread->sim)
        sim_thread_finish(thread->sim, thread->thread->row);
    free(thread->step);
    thread->sim = NULL;
    thread->step = NULL;
}

void simulate_close_space(struct counted_space *space)
{
    passages_free(&space->passages);
    map_free(&space->singles);
}

void simulate_refresh(struct counted_thread *thread)
{
    if (!thread->sim)
        return;
    sim_set_thread_base(thread->sim, registers_thread_base(thread_registers(thread->thread)));
    sim_set_counting(thread->sim, !thread->outside);
}

static const struct single *single_at(struct counted_thread *thread, remote_address pc)
{
    const struct span *span = thread->span;
    struct counted_space *space = thread->space;
    union map_value *slot = map_slot(&space->singles, (uintptr_t)span, pc);
    if (slot->pointer)
        return slot->pointer;
    uint32_t offset = pc - thread->span_start, index = span_index(span, offset);
    struct passage_builder builder;
    passage_begin(&builder, &space->passages, pc,
                  (struct place){span->place.module, span->place.address + offset},
                  span->lengths + index);
    passage_add(&builder, span->bytes + offset);
    struct single *single = pool_allocate(
        &space->passages.pool, sizeof *single + builder.capture_count * sizeof(struct capture));
    single->passage =
        passage_finish(&builder, index + 1 == span->instructions ? span->ending : ENDS_NONE);
    for (; single->capture_count < builder.capture_count; single->capture_count++)
        single->captures[single->capture_count] = builder.captures[single->capture_count];
    return slot->pointer = single;
}

// Those that hold their values before the instruction (0), or after it (1).
static void read_captures(struct counted_thread *thread, unsigned from)
{
    const struct single *single = thread->step->single;
    for (size_t index = 0; index < single->capture_count; index++) {
        const struct capture *capture = &single->captures[index];
        if (capture->from == from)
            register_read(thread->thread, capture->name, thread->step->record + capture->word);
    }
}

static void begin(struct counted_thread *thread, remote_address pc)
{
    thread->step->single = single_at(thread, pc);

    read_captures(thread, 0);
}

// Returns the address of the next instruction.
static remote_address finish(struct counted_thread *thread)
{
    struct step_in_progress *step = thread->step;
    const struct passage *passage = step->single->passage;
    read_captures(thread, 1);
    simulate_refresh(thread);
    uint64_t words[MOST_PASSAGE_WORDS + WORDS_READ_AHEAD] = {0};
    sim_make_words(thread->sim, passage->number, step->record, words);
    sim_follow(thread->sim, &passage->number, 1, words);
    step->single = NULL;
    return passage_end(passage);
}

void simulate_before_step(struct counted_thread *thread)
{
    if (thread->sim && thread->span)
        begin(thread, thread_pc(thread));
}

// Under KVM a step over `cpuid` can run the next instruction too.
void simulate_after_step(struct counted_thread *thread)
{
    if (!thread->sim || !thread->step->single)
        return;
    remote_address pc = thread_pc(thread), from = thread->step->single->passage->start;
    remote_address next = finish(thread);
    if (pc != from && pc != next && next < thread->span_start + thread->span->size) {
        begin(thread, next);
        finish(thread);
    }
    sim_arrive(thread->sim, pc);
}

void simulate_up_to(struct counted_thread *thread, remote_address pc)
{
    if (!thread->sim || !thread->step->single)
        return;
    if (pc == passage_end(thread->step->single->passage))
        finish(thread);
    thread->step->single = NULL;
}
