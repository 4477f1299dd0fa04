#include "arch/signal_frames.h"

#include <ucontext.h>

// The frame is at the top of the handler's stack: the signal's details, then the context.
static remote_address saved(struct thread *thread, size_t offset)
{
    return registers_sp(thread_registers(thread)) + sizeof(siginfo_t) +
           offsetof(ucontext_t, uc_mcontext) + offset;
}

static uint64_t read_saved(struct thread *thread, size_t offset)
{
    uint64_t value = 0;
    thread_read(thread, saved(thread, offset), &value, sizeof value);
    return value;
}

static void write_saved(struct thread *thread, size_t offset, uint64_t value)
{
    thread_write(thread, saved(thread, offset), &value, sizeof value);
}

remote_address signal_frame_pc(struct thread *thread)
{
    return read_saved(thread, offsetof(mcontext_t, pc));
}

void signal_frame_move(struct thread *thread, remote_address pc)
{
    size_t state = offsetof(mcontext_t, pstate);
    write_saved(thread, state, read_saved(thread, state) & ~(uint64_t)BRANCH_TYPE_BITS);
    write_saved(thread, offsetof(mcontext_t, regs[LANE_REGISTER]),
                registers_lane(thread_registers(thread)));
    write_saved(thread, offsetof(mcontext_t, pc), pc);
}
