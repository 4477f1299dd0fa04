// Open calls. One ends at a breakpoint on its return address, which is hit with the right stack
// pointer, or when an exception or a longjmp has moved the stack pointer past it.
#include "probe/probed.h"

enum { LONGEST_JUMP = 500 }; // instructions

static void close_last(struct thread *thread, bool returned)
{
    struct probed_space *space = space_of(thread);
    struct open_call call = VEC_POP(&probed(thread)->calls);
    space->open_calls--;
    map_slot(&space->awaited, call.return_address, 0)->number--;
    call.hook->left(call.hook, thread, call.call, returned);
}

static void abandon_up_to(struct thread *thread, remote_address sp)
{
    while (probed(thread)->calls.count && VEC_LAST(&probed(thread)->calls).sp <= sp)
        close_last(thread, false);
}

void returns_abandon_all(struct thread *thread)
{
    abandon_up_to(thread, UINT64_MAX);
}

static bool ends_at(const struct open_call *call, remote_address address, remote_address sp)
{
    return call->return_address == address && call->sp == sp;
}

// After tail calls, several end at once.
void returns_on_breakpoint(struct thread *thread, remote_address address)
{
    struct probed_thread *state = probed(thread);
    remote_address sp = registers_sp(thread_registers(thread));
    size_t found = map_get(&space_of(thread)->awaited, address, 0).number ? state->calls.count : 0;
    while (found && !ends_at(&state->calls.items[found - 1], address, sp))
        found--;
    while (found && state->calls.count > found)
        close_last(thread, false);
    while (found && state->calls.count && ends_at(&VEC_LAST(&state->calls), address, sp))
        close_last(thread, true);
}

static bool watches_always(const struct probed_space *space)
{
    VEC_EACH (client, &space->probes->clients)
        if ((*client)->unwound)
            return true;
    return false;
}

static void unwind_to(struct thread *thread, remote_address sp)
{
    abandon_up_to(thread, sp);
    VEC_EACH (client, &space_of(thread)->probes->clients)
        if ((*client)->unwound)
            (*client)->unwound((*client)->context, thread, sp);
}

// Exits cost nothing while no call is open.
static bool is_watching(struct hook *hook, struct thread *thread)
{
    if (watches_always(space_of(thread)))
        return true;
    if (!space_of(thread)->open_calls) {
        space_of(thread)->exits_armed = false;
        probe_remove(thread, registers_pc(thread_registers(thread)), hook);
    }
    return probed(thread)->calls.count;
}

static void on_catch(struct hook *hook, struct thread *thread)
{
    if (is_watching(hook, thread))
        unwind_to(thread, detour_frame(thread).sp);
}

static void on_last_jump(struct hook *hook, struct thread *thread)
{
    if (is_watching(hook, thread))
        unwind_to(thread, registers_sp(thread_registers(thread)));
}

// Only the C library can read a jmp_buf. So the first longjmp is stepped through, to find the jump
// that ends it. That takes over as the exit.
static void on_longjmp(struct hook *hook, struct thread *thread)
{
    struct probed_thread *state = probed(thread);
    if (!is_watching(hook, thread) || state->jump.steps_left)
        return;
    state->jump.steps_left = LONGEST_JUMP;
    state->jump.entry = registers_pc(thread_registers(thread));
    state->jump.sp = detour_frame(thread).sp;
    thread->resume = RESUME_STEP;
}

static struct hook catch_hook = {.hit = on_catch}, longjmp_hook = {.hit = on_longjmp},
                   last_jump_hook = {.hit = on_last_jump};

void returns_end_stepping(struct thread *thread)
{
    if (probed(thread)->jump.steps_left)
        thread->resume = space_of(thread)->usual_resume;
    probed(thread)->jump.steps_left = 0;
}

static bool is_last_jump(struct thread *thread)
{
    const struct registers *registers = thread_registers(thread);
    uint8_t bytes[LONGEST_INSTRUCTION] = {0};
    thread_read(thread, registers_pc(registers), bytes, sizeof bytes);
    return registers_sp(registers) >= probed(thread)->jump.sp &&
           instruction_decode(bytes, sizeof bytes).ending == ENDS_INDIRECT_JUMP;
}

bool returns_on_step(struct thread *thread)
{
    struct probed_thread *state = probed(thread);
    if (!state->jump.steps_left)
        return false;
    if (state->jump.steps_left == 1)
        returns_end_stepping(thread);
    else
        state->jump.steps_left--;
    if (!is_last_jump(thread))
        return true;
    remote_address pc = registers_pc(thread_registers(thread));
    probe_remove(thread, state->jump.entry, &longjmp_hook);
    probe_add(thread, pc, &last_jump_hook);
    VEC_EACH (exit, &space_of(thread)->exits)
        if (exit->address == state->jump.entry)
            *exit = (struct exit){pc, &last_jump_hook};
    returns_end_stepping(thread);
    return true;
}

void probe_await_return(struct thread *thread, struct hook *hook, void *call)
{
    struct probed_space *space = space_of(thread);
    struct stub_frame frame = detour_frame(thread);
    struct breakpoint *breakpoint = breakpoint_at(thread, frame.return_address);
    if (breakpoint)
        breakpoint_arm(thread, breakpoint, true);
    VEC_PUSH(&probed(thread)->calls,
             (struct open_call){hook, call, frame.return_address, frame.sp});
    map_slot(&space->awaited, frame.return_address, 0)->number++;
    space->open_calls++;
    if (!space->exits_armed)
        VEC_EACH (exit, &space->exits)
            probe_add(thread, exit->address, exit->hook);
    space->exits_armed = true;
}

void returns_on_load(struct thread *thread, const struct image *image)
{
    static const struct {
        const char *symbol;
        struct hook *hook;
    } exits[] = {{"__cxa_begin_catch", &catch_hook},
                 {"longjmp", &longjmp_hook},
                 {"_longjmp", &longjmp_hook},
                 {"siglongjmp", &longjmp_hook},
                 {"__longjmp_chk", &longjmp_hook}};
    struct probed_space *space = space_of(thread);
    for (size_t index = 0; index < COUNT_OF(exits) && !space->probes->expects_returns; index++) {
        uint64_t address = function_with_symbol(image->module, exits[index].symbol);
        if (!address)
            continue;
        VEC_PUSH(&space->exits, (struct exit){image->bias + address, exits[index].hook});
        if (space->open_calls || watches_always(space))
            probe_add(thread, image->bias + address, exits[index].hook);
        else
            space->exits_armed = false;
    }
}

void returns_on_unload(struct probed_space *space, const struct image *image)
{
    size_t kept = 0;
    VEC_EACH (exit, &space->exits)
        if (exit->address < image->start || exit->address >= image->end)
            space->exits.items[kept++] = *exit;
    space->exits.count = kept;
}
