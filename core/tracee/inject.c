// System calls made by the program on luacpi's behalf. They borrow an instruction that the program
// already has, so its text need not be writable.
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "tracee/stop.h"

static remote_address search_mapping(struct thread *thread, const struct mapping *mapping)
{
    uint8_t code[1 << 13];
    for (remote_address at = mapping->start; at < mapping->end; at += sizeof code) {
        size_t size = mapping->end - at < sizeof code ? mapping->end - at : sizeof code;
        long offset = syscall_find_instruction(code, thread_read(thread, at, code, size));
        if (offset >= 0)
            return at + offset;
    }
    return 0;
}

// The vDSO comes first, because it is never unmapped or rewritten.
static remote_address find_syscall_instruction(struct thread *thread)
{
    mapping_list mappings = {0};
    thread_read_mappings(thread, &mappings);
    remote_address found = 0;
    VEC_EACH (mapping, &mappings)
        if (strcmp(mapping->path, "[vdso]") == 0)
            found = search_mapping(thread, mapping);
    VEC_EACH (mapping, &mappings)
        if (!found && mapping->protection & PROT_EXEC)
            found = search_mapping(thread, mapping);
    mappings_free(&mappings);
    return found;
}

struct postponed {
    bool stop_signal, trap;
};

// Runs a thread that blocks all other signals to its next system call stop or signal. Returns
// STOP_ENDED if it is being killed.
static enum stop_kind run_to_stop(struct thread *thread, int request, int send,
                                  struct postponed *postponed)
{
    for (;; send = 0) {
        thread_go(thread, request, send);
        if (thread->vanished)
            return STOP_ENDED;
        siginfo_t signal = {0};
        switch (stop_await(thread->tid, NO_DEADLINE).kind) {
        case STOP_SYSCALL:
            return STOP_SYSCALL;
        case STOP_SIGNAL:
            thread_request(thread, PTRACE_GETSIGINFO, 0, (uintptr_t)&signal);
            if (signal.si_signo != SIGSTOP)
                return STOP_SIGNAL;
            postponed->stop_signal = true;
            break;
        case STOP_GROUP:
        case STOP_INTERRUPT:
            postponed->trap = true;
            break;
        default:
            thread->vanished = true;
            return STOP_ENDED;
        }
    }
}

static void catch_up(struct thread *thread, struct postponed postponed)
{
    if (postponed.stop_signal)
        tgkill(thread->process->pid, thread->tid, SIGSTOP);
    if (postponed.trap)
        thread_interrupt(thread);
}

long thread_inject(struct thread *thread, struct syscall call)
{
    struct space *space = thread->space;
    if (!space->syscall_instruction)
        space->syscall_instruction = find_syscall_instruction(thread);
    struct registers saved = *thread_registers(thread);
    if (!space->syscall_instruction || thread->vanished)
        return -ESRCH;
    if (!sandbox_permits(&thread->process->filters, &call, space->syscall_instruction))
        return -EPERM;

    uint64_t mask = thread_signal_mask(thread);
    thread_set_signal_mask(thread, ~UINT64_C(0));
    struct discarded *discarded = syscall_save_discarded(thread->tid);
    syscall_prepare(thread_change_registers(thread), space->syscall_instruction, call);
    struct postponed postponed = {0};
    long result = -ESRCH;
    bool entered = run_to_stop(thread, PTRACE_SYSCALL, 0, &postponed) == STOP_SYSCALL;
    if (entered && run_to_stop(thread, PTRACE_SYSCALL, 0, &postponed) == STOP_SYSCALL)
        result = syscall_result(thread_registers(thread));

    syscall_restore_discarded(thread->tid, discarded);
    thread_set_signal_mask(thread, mask);
    thread->registers = saved;
    thread->registers_known = thread->registers_changed = true;
    if (thread->vanished) // its last stop is still to be handled, and should show the truth
        registers_store(thread->tid, &saved);
    catch_up(thread, postponed);
    return result;
}

void thread_deliver(struct thread *thread, const siginfo_t *signal)
{
    // Only a signal's own stop can pass on its details, and an injected call has left that stop.
    if (!thread->at_signal_stop) {
        uint64_t mask = thread_signal_mask(thread);
        struct postponed postponed = {0};
        thread_set_signal_mask(thread, ~SIGNAL_BIT(SIGTRAP));
        thread->at_signal_stop =
            run_to_stop(thread, PTRACE_SYSCALL, SIGTRAP, &postponed) == STOP_SIGNAL;
        thread_set_signal_mask(thread, mask);
        catch_up(thread, postponed);
    }
    thread_request(thread, PTRACE_SETSIGINFO, 0, (uintptr_t)signal);
    thread->signal = signal->si_signo;
}

int thread_step(struct thread *thread)
{
    const uint64_t forced = SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) |
                            SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE);
    uint64_t mask = thread_signal_mask(thread);
    thread_set_signal_mask(thread, mask | ~forced);
    struct postponed postponed = {0};
    siginfo_t signal = {.si_signo = SIGTRAP};
    thread->at_signal_stop = run_to_stop(thread, PTRACE_SINGLESTEP, 0, &postponed) == STOP_SIGNAL;
    thread_request(thread, PTRACE_GETSIGINFO, 0, (uintptr_t)&signal);
    thread_set_signal_mask(thread, mask);
    catch_up(thread, postponed);
    return signal.si_signo == SIGTRAP && signal.si_code > 0 ? 0 : signal.si_signo;
}
