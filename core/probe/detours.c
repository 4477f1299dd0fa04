// Replaces instructions by a jump to a detour (arch/detour.h), which ends with copies of them.
#include <string.h>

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

// Whether a branch of the function leads into the middle of the jump.
static bool is_branched_into(struct place place, size_t size)
{
    struct function_bounds function;
    const uint8_t *code = module_bytes_at(place, size);
    if (instruction_decode(code, LONGEST_INSTRUCTION).length >= size ||
        !module_function_at(place, &function))
        return false;
    for (uint64_t at = function.start; at < function.end;) {
        uint8_t bytes[LONGEST_INSTRUCTION] = {0};
        size_t left = function.end - at < sizeof bytes ? function.end - at : sizeof bytes;
        if (!(code = module_bytes_at((struct place){place.module, at}, left)))
            return true;
        struct instruction instruction =
            instruction_decode(memcpy(bytes, code, left), sizeof bytes);
        uint64_t into = at + instruction.displacement - place.address;
        if (instruction.displacement && into > 0 && into < size)
            return true;
        at += instruction.length;
    }
    return false;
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
    if (!module_bytes_at(place, size) || !is_untouched(space, address, size) ||
        is_branched_into(place, size))
        return 0;

    struct emitter *emitter = draft_start(&body, room);
    detour.routine = stub_address(space, template.routine);
    detour.displaced = start + (template.end - template.start);
    emitter->code.next = mempcpy(mempcpy(body.bytes, &detour, sizeof detour), template.start,
                                 template.end - template.start);
    if (!move_all(emitter, place, address, size) || !draft_write(&body, thread) ||
        !draft_write(&jump, thread))
        return 0;
    for (size_t offset = 0; offset < size; offset++)
        map_slot(&space->patched, address + offset, 0)->number = true;
    return start;
}

bool probe_redirect(const struct probe_client *client, struct thread *thread,
                    remote_address address, stub_function *stub, uint64_t argument,
                    struct hook *hook)
{
    struct template template = {redirect_template, redirect_template_end, redirect_routine};
    struct detour detour = {.before = stub_address(space_of(thread), stub),
                            .argument = argument,
                            .memory_offset = client->memory_offset};
    remote_address start = add_detour(thread, address, template, detour);
    if (start && hook)
        breakpoint_add_own(thread, start + (redirect_trap - redirect_template), address, hook);
    return start;
}

bool probe_wrap(const struct probe_client *client, struct thread *thread, remote_address address,
                stub_function *before, stub_function *after, uint64_t argument)
{
    struct template template = {wrap_template, wrap_template_end, wrap_routine};
    struct detour detour = {.before = stub_address(space_of(thread), before),
                            .after = stub_address(space_of(thread), after),
                            .argument = argument,
                            .memory_offset = client->memory_offset};
    return add_detour(thread, address, template, detour);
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
