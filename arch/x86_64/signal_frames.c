#include "arch/signal_frames.h"

#include <ucontext.h>

// A handler's third argument is its context, with or without SA_SIGINFO.
static remote_address saved_register(struct thread *thread, int number)
{
    return thread_registers(thread)->user.rdx + offsetof(ucontext_t, uc_mcontext.gregs) +
           number * sizeof(greg_t);
}

static uint64_t read_saved(struct thread *thread, int number)
{
    uint64_t value = 0;
    thread_read(thread, saved_register(thread, number), &value, sizeof value);
    return value;
}

remote_address signal_frame_pc(struct thread *thread)
{
    return read_saved(thread, REG_RIP);
}

void signal_frame_move(struct thread *thread, remote_address pc)
{
    // `syscall` leaves its return address in rcx. A restart puts the PC just before that.
    uint64_t ahead = read_saved(thread, REG_RCX) - signal_frame_pc(thread);
    uint64_t rcx = pc + ahead;
    if (ahead == 0 || ahead == SYSCALL_LENGTH)
        thread_write(thread, saved_register(thread, REG_RCX), &rcx, sizeof rcx);
    thread_write(thread, saved_register(thread, REG_RIP), &pc, sizeof pc);
}
