// Replaces instructions by a jump to a detour (arch/detour.h), which ends with copies of them.
#include <string.h>
#include <sys/param.h>

#include "probe/probed.h"

static bool goes_on(struct instruction instruction)
{
    return instruction.ending == ENDS_NONE || instruction.ending == ENDS_BRANCH;
}

static bool move_one(struct emitter *emitter, struct instruction instruction,
                     struct original original)
{
    struct relocated target = {original.address + instruction.displacement};
    if (instruction.exotic || instruction.exclusive || !detour_can_move(emitter, original))
        return false;
    switch (instruction.ending) {
    case ENDS_BRANCH:
        return emit_aim(emitter, emit_branch(emitter, original, true, detour_reach), target);
    case ENDS_CALL:
        emit_set_return_address(emitter, original.address + original.length);
        return emit_aim(emitter, emit_jump(emitter), target);
    case ENDS_JUMP:
        return emit_aim(emitter, emit_jump(emitter), target);
    case ENDS_INDIRECT_CALL:
    case ENDS_SYSCALL:
        return false;
    default:
        detour_emit_copy(emitter, original);
        return true;
    }
}

// A function that is shorter than the jump will do if only padding follows it.
static bool move_all(struct emitter *emitter, struct place place, remote_address address,
                     size_t size)
{
    for (size_t offset = 0;;) {
        const uint8_t *bytes =
            module_bytes_at((struct place){place.module, place.address + offset}, 1);
        struct instruction instruction = instruction_decode(bytes, LONGEST_INSTRUCTION);
        struct original original = {bytes, instruction.length, instruction.relative,
                                    address + offset};
        if (!move_one(emitter, instruction, original))
            return false;
        offset += instruction.length;
        struct function_bounds next;
        if (!goes_on(instruction))
            return offset >= size ||
                   !module_function_at((struct place){place.module, place.address + size - 1},
                                       &next);
        if (offset >= size)
            return emit_aim(emitter, emit_jump(emitter), (struct relocated){address + offset});
    }
}

// `place` is before `end`, which decoding does not read beyond. Fails if the file has no code
// there.
static bool decode_at(struct place place, uint64_t end, struct instruction *instruction)
{
    uint8_t bytes[LONGEST_INSTRUCTION] = {0};
    size_t left = MIN(end - place.address, sizeof bytes);
    const uint8_t *code = module_bytes_at(place, left);
    if (code)
        *instruction = instruction_decode(memcpy(bytes, code, left), sizeof bytes);
    return code;
}

// Whether a branch or a jump of the function leads to these bytes, or may do so.
static bool is_branched_to(struct place place, size_t size)
{
    struct function_bounds function;
    struct instruction instruction;
    if (!module_function_at(place, &function))
        return false;
    for (uint64_t at = function.start; at < function.end; at += instruction.length) {
        if (!decode_at((struct place){place.module, at}, function.end, &instruction))
            return true;
        bool jumps = instruction.ending == ENDS_BRANCH || instruction.ending == ENDS_JUMP;
        if (jumps && at + instruction.displacement - place.address < size)
            return true;
    }
    return false;
}

// Whether a branch of the function leads into the middle of the jump.
static bool is_branched_into(struct place place, size_t size)
{
    return instruction_decode(module_bytes_at(place, size), LONGEST_INSTRUCTION).length < size &&
           is_branched_to((struct place){place.module, place.address + 1}, size - 1);
}

bool function_loops_to_entry(struct place entry)
{
    struct function_bounds function;
    return module_function_at(entry, &function) && function.entry == entry.address &&
           is_branched_to(entry, 1);
}

// For a function that branches back to the jump, which would look like a call, or into it. Only a
// short one is moved whole. A call returns to the original, so no way may lead back from there.
static bool move_function(struct emitter *emitter, struct place entry, remote_address address,
                          size_t size)
{
    enum { LONGEST_FUNCTION = 256, ROOM_FOR_ONE = 48 };
    struct function_bounds function;
    if (!module_function_at(entry, &function) || function.entry != entry.address ||
        function.end - entry.address > LONGEST_FUNCTION)
        return false;
    struct {
        struct relocated copy;
        struct jump jump; // if it leads to `target`
        size_t target;
    } moved[LONGEST_FUNCTION] = {0};
    size_t length = function.end - entry.address, first_call = length;
    struct instruction instruction = {0};
    for (size_t offset = 0; offset < length; offset += instruction.length) {
        struct place place = {entry.module, entry.address + offset};
        if (!decode_at(place, function.end, &instruction) ||
            emitter->code.end - emitter->code.next < ROOM_FOR_ONE)
            return false;
        struct original original = {module_bytes_at(place, 1), instruction.length,
                                    instruction.relative, address + offset};
        bool is_branch = instruction.ending == ENDS_BRANCH;
        moved[offset].copy = emit_here(emitter);
        moved[offset].target = offset + instruction.displacement;
        bool stays =
            (is_branch || instruction.ending == ENDS_JUMP) && moved[offset].target < length;
        first_call = instruction.ending == ENDS_CALL ? MIN(first_call, offset) : first_call;
        if (stays && ((offset > first_call && moved[offset].target <= first_call) ||
                      !detour_can_move(emitter, original)))
            return false;
        if (instruction.ending == ENDS_SYSCALL)
            detour_emit_copy(emitter, original);
        else if (stays)
            moved[offset].jump =
                is_branch ? emit_branch(emitter, original, true, DRAFT_SIZE) : emit_jump(emitter);
        else if (instruction.ending == ENDS_INDIRECT_JUMP ||
                 !move_one(emitter, instruction, original))
            return false;
    }
    bool aimed = size <= length &&
                 emit_aim(emitter, emit_jump(emitter), (struct relocated){address + length});
    for (size_t offset = 0; aimed && offset < length; offset++)
        aimed = !moved[offset].jump.local ||
                (moved[moved[offset].target].copy.address &&
                 emit_aim(emitter, moved[offset].jump, moved[moved[offset].target].copy));
    return aimed;
}

static bool is_untouched(const struct probed_space *space, remote_address address, size_t size)
{
    for (size_t offset = 0; offset < size; offset++)
        if (map_get(&space->breakpoints, address + offset, 0).pointer ||
            map_get(&space->patched, address + offset, 0).number)
            return false;
    return true;
}

struct template
{
    const uint8_t *start, *end, *routine;
};

static const struct template redirection = {redirect_template, redirect_template_end,
                                            redirect_routine};
static const struct template wrapping = {wrap_template, wrap_template_end, wrap_routine};

// What follows the template is left to the caller.
static struct emitter *draft_detour(struct draft *body, struct thread *thread, remote_address room,
                                    struct template template, struct detour detour)
{
    struct emitter *emitter = draft_start(body, room);
    size_t size = template.end - template.start;
    detour.routine = stub_address(space_of(thread), template.routine);
    detour.displaced = detour.displaced ? detour.displaced : room + sizeof detour + size;
    emitter->code.next =
        mempcpy(mempcpy(body->bytes, &detour, sizeof detour), template.start, size);
    return emitter;
}

// Returns the address of the template's copy, or 0.
static remote_address add_detour(struct thread *thread, remote_address address,
                                 struct template template, struct detour detour)
{
    struct probed_space *space = space_of(thread);
    const struct image *image = probe_image_at(thread, address);
    if (!image || !space->thread_table.local)
        return 0;
    struct place place = {image->module, address - image->bias};
    const uint8_t *code = module_bytes_at(place, 1);
    remote_address room = code ? room_take(thread, address, DRAFT_SIZE) : 0;
    if (!room)
        return 0;

    struct draft jump, body;
    remote_address start = room + sizeof detour;
    detour_emit_patch(draft_start(&jump, address), code, start);
    size_t size = jump.emitter.code.next - jump.bytes;

    if (!module_bytes_at(place, size) || !is_untouched(space, address, size))
        return 0;
    bool moves_whole = function_loops_to_entry(place) || is_branched_into(place, size);

    struct emitter *emitter = draft_detour(&body, thread, room, template, detour);
    if (!(moves_whole ? move_function : move_all)(emitter, place, address, size) ||
        !draft_write(&body, thread) || !draft_write(&jump, thread))
        return 0;
    for (size_t offset = 0; offset < size; offset++)
        map_slot(&space->patched, address + offset, 0)->number = true;
    return start;
}

bool probe_redirect(const struct probe_client *client, struct thread *thread,
                    remote_address address, stub_function *stub, uint64_t argument,
                    struct hook *hook)
{
    struct detour detour = {.before = stub_address(space_of(thread), stub),
                            .argument = argument,
                            .memory_offset = client->memory_offset};
    remote_address start = add_detour(thread, address, redirection, detour);
    if (start && hook)
        breakpoint_add_own(thread, start + (redirect_trap - redirect_template), address, hook);
    return start;
}

bool probe_wrap(const struct probe_client *client, struct thread *thread, remote_address address,
                stub_function *before, stub_function *after, uint64_t argument)
{
    struct detour detour = {.before = stub_address(space_of(thread), before),
                            .after = stub_address(space_of(thread), after),
                            .argument = argument,
                            .memory_offset = client->memory_offset};
    return add_detour(thread, address, wrapping, detour);
}

// A detour that no code of the program leads to. Returns as add_detour.
static remote_address add_loose_detour(struct thread *thread, struct template template,
                                       struct detour detour)
{
    const struct probed_space *space = space_of(thread);
    remote_address room =
        space->thread_table.local ? room_take(thread, space->stubs, DRAFT_SIZE) : 0;
    if (!room)
        return 0;
    struct draft body;
    emit_jump_to(draft_detour(&body, thread, room, template, detour),
                 (struct relocated){stub_address(space, stub_do_nothing)});
    return draft_write(&body, thread) ? room + sizeof detour : 0;
}

bool probe_wrap_call(const struct probe_client *client, struct thread *thread,
                     stub_function *before, stub_function *after, size_t stack_bytes)
{
    enum { STACK_ALIGNMENT = 16 };
    struct probed_space *space = space_of(thread);
    struct detour detour = {.displaced = probed(thread)->onward,
                            .unlisted = true,
                            .stack_bytes = roundup(stack_bytes, STACK_ALIGNMENT),
                            .before = stub_address(space, before),
                            .after = stub_address(space, after),
                            .memory_offset = client->memory_offset};
    if (!detour.displaced)
        return false;
    union map_value *wrapper = map_slot(&space->wrappers, detour.displaced, client->index);
    if (!wrapper->number)
        wrapper->number = add_loose_detour(thread, wrapping, detour);
    if (wrapper->number)
        probed(thread)->onward = wrapper->number;
    return wrapper->number;
}

remote_address probe_empty_function(const struct probe_client *client, struct thread *thread,
                                    stub_function *before, stub_function *after, uint64_t argument)
{
    return add_loose_detour(thread, after ? wrapping : redirection,
                            (struct detour){.before = stub_address(space_of(thread), before),
                                            .after = stub_address(space_of(thread), after),
                                            .argument = argument,
                                            .memory_offset = client->memory_offset,
                                            .unlisted = true});
}

// libgcc asks this function for the unwind entry of each frame, and wrappers have none in any file.
void detours_on_load(struct thread *thread, const struct image *image)
{
    bool wraps = false;
    VEC_EACH (client, &space_of(thread)->probes->clients)
        wraps |= (*client)->wraps;
    uint64_t address = wraps ? function_with_symbol(image->module, "_Unwind_Find_FDE") : 0;
    if (address)
        probe_wrap(&(struct probe_client){0}, thread, image->bias + address, NULL,
                   stub_find_unwind_entry, 0);
}
