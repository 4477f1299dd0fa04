#include "arch/detour.h"
#include "encode.h"

#define OP_BTI_CALL_OR_JUMP 0xd50324dfU
#define OP_LOAD_LITERAL 0x58000000U

const uint64_t detour_reach = UINT64_C(120) << 20;

// bti, paciasp and pacibsp: where BTI lets an indirect branch arrive.
static bool is_landing_pad(uint32_t word)
{
    return (word & 0xffffff3f) == 0xd503241f || (word & 0xffffffbf) == 0xd503233f;
}

void detour_emit_patch(struct emitter *emitter, const uint8_t *entry, remote_address target)
{
    if (is_landing_pad(word_at(entry)))
        put(emitter, OP_BTI_CALL_OR_JUMP);
    emit_jump_to(emitter, (struct relocated){target});
}

bool detour_can_move(const struct emitter *emitter, struct original instruction)
{
    (void)emitter;
    uint32_t word = word_at(instruction.bytes);
    if (is_zero_branch(word) || is_bit_branch(word))
        return field_d(word) != LANE;
    return !is_literal_load(word) || (word & 0xff000000) == OP_LOAD_LITERAL;
}

void detour_emit_copy(struct emitter *emitter, struct original instruction)
{
    uint32_t word = word_at(instruction.bytes);
    if (is_address(word)) {
        load_constant(emitter, field_d(word), address_made_by(word, instruction.address));
    } else if (is_literal_load(word)) {
        load_constant(emitter, field_d(word), instruction.address + offset_of(word));
        load(emitter, field_d(word), field_d(word), 0);
    } else {
        put(emitter, word);
    }
}

void detour_bind_thread(struct thread *thread, remote_address memory)
{
    (void)thread, (void)memory;
}

struct stub_frame detour_frame(struct thread *thread)
{
    enum { FRAME_POINTER = 29 };
    const struct user_regs_struct *user = &thread_registers(thread)->user;
    struct stub_frame frame = {.result = user->regs[0],
                               .return_address = stub_plain_address(user->regs[LINK_REGISTER]),
                               .sp = user->sp,
                               .fp = user->regs[FRAME_POINTER]};
    memcpy(frame.arguments, user->regs, sizeof frame.arguments);
    return frame;
}
