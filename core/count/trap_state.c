// A trap forces its SIGTRAP: if the program has blocked or ignored that signal, the kernel unblocks
// it and resets its action (force_sig_info_to_task). So both are tracked here, and put back.
#include <sys/syscall.h>

#include "count/engine.h"

enum { HANDLER_DEFAULT = 0, HANDLER_IGNORE = 1, STACK_ALIGNMENT = 16 };

static struct trap_action *action_of(const struct counted_thread *thread)
{
    return thread->thread->process->data;
}

void trap_state_read_mask(struct counted_thread *thread)
{
    thread->trap_blocked = thread_signal_mask(thread->thread) & SIGNAL_BIT(SIGTRAP);
}

// The program's stack lends the room for the argument.
static void call_sigaction(struct thread *thread, struct trap_action *action, bool set)
{
    remote_address room = registers_sp(thread_registers(thread)) - RED_ZONE - sizeof *action;
    room -= room % STACK_ALIGNMENT;
    struct trap_action saved;
    if (thread_read(thread, room, &saved, sizeof saved) != sizeof saved ||
        !thread_write(thread, room, action, sizeof *action))
        return;
    thread_inject(thread,
                  (struct syscall){SYS_rt_sigaction,
                                   {SIGTRAP, set ? room : 0, set ? 0 : room, sizeof action->mask}});
    thread_read(thread, room, action, sizeof *action);
    thread_write(thread, room, &saved, sizeof saved);
}

void trap_state_start(struct counted_thread *thread, struct counted_thread *creator)
{
    struct process *process = thread->thread->process;
    trap_state_read_mask(thread);
    if (creator && creator->thread->process == process)
        return;
    if (!process->data)
        process->data = NEW(struct trap_action);
    if (creator)
        *action_of(thread) = *action_of(creator);
    else
        call_sigaction(thread->thread, action_of(thread), false);
}

static void follow_sigprocmask(struct counted_thread *thread, int how, remote_address set)
{
    uint64_t mask;
    if (thread_read(thread->thread, set, &mask, sizeof mask) != sizeof mask)
        return;
    bool named = mask & SIGNAL_BIT(SIGTRAP);
    if (how == SIG_SETMASK)
        thread->trap_blocked = named;
    else if (named && (how == SIG_BLOCK || how == SIG_UNBLOCK))
        thread->trap_blocked = how == SIG_BLOCK;
}

void trap_state_before_syscall(struct counted_thread *thread, const struct syscall *call)
{
    const uint64_t *arguments = call->arguments;
    if (!arguments[1] || arguments[3] != sizeof(uint64_t))
        return;
    struct trap_action action;
    if (call->number == SYS_rt_sigprocmask)
        follow_sigprocmask(thread, (int)arguments[0], arguments[1]);
    else if (call->number == SYS_rt_sigaction && (int)arguments[0] == SIGTRAP &&
             thread_read(thread->thread, arguments[1], &action, sizeof action) == sizeof action)
        *action_of(thread) = action;
}

void trap_state_on_delivery(struct counted_thread *thread)
{
    if (thread->held.si_signo == SIGTRAP && action_of(thread)->flags & SA_RESETHAND)
        action_of(thread)->handler = HANDLER_DEFAULT;
    trap_state_read_mask(thread);
}

struct trap_action trap_state_action(const struct counted_thread *thread)
{
    return *action_of(thread);
}

void trap_state_repair(struct counted_thread *thread, struct trap_action action, bool was_blocked)
{
    if (was_blocked)
        thread_set_signal_mask(thread->thread,
                               thread_signal_mask(thread->thread) | SIGNAL_BIT(SIGTRAP));
    if (action.handler == HANDLER_IGNORE || (was_blocked && action.handler != HANDLER_DEFAULT))
        call_sigaction(thread->thread, &action, true);
}
