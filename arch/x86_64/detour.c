#include "arch/detour.h"
#include "encode.h"

const uint64_t detour_reach = UINT64_C(1) << 30;

void detour_emit_patch(struct emitter *emitter, const uint8_t *entry, remote_address target)
{
    (void)entry;
    CHECK(emit_aim(emitter, long_jump(emitter, OP_JUMP), (struct relocated){target}));
}

bool detour_can_move(const struct emitter *emitter, struct original instruction)
{
    return emit_can_move(emitter, instruction);
}

void detour_emit_copy(struct emitter *emitter, struct original instruction)
{
    emit_copy(emitter, instruction);
}

void detour_bind_thread(struct thread *thread, remote_address memory)
{
    registers_set_lane(thread_change_registers(thread), memory);
}

struct stub_frame detour_frame(struct thread *thread)
{
    const struct user_regs_struct *user = &thread_registers(thread)->user;
    struct stub_frame frame = {
        .arguments = {user->rdi, user->rsi, user->rdx, user->rcx, user->r8, user->r9},
        .result = user->rax,
        .sp = user->rsp + CALL_PUSHES,
        .fp = user->rbp};
    thread_read(thread, user->rsp, &frame.return_address, sizeof frame.return_address);
    return frame;
}
