#include <errno.h>
#include <linux/rseq.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "count/simulate.h"
#include "tracee/handover.h"

enum { FOR_COUNTING = 1, FOR_WATCHER = 2 };

static void add_interest(struct counter *counter, const long *numbers, size_t count, int interest)
{
    for (size_t index = 0; index < count; index++)
        if (numbers[index] >= 0 && numbers[index] < SYSCALL_LIMIT)
            counter->syscall_interest[numbers[index]] |= interest;
}

void syscalls_choose(struct counter *counter)
{
    const long numbers[] = {SYS_mmap,         SYS_munmap,         SYS_mremap,
                            SYS_mprotect,     SYS_pkey_mprotect,  SYS_rt_sigaction,
                            SYS_rt_sigreturn, SYS_rt_sigprocmask, SYS_execve,
                            SYS_execveat,     SYS_shmdt,          SYS_rseq,
                            SYS_prctl,        SYS_seccomp,        SYS_ptrace,
                            SYS_clone,        SYS_clone3,         syscall_of_lane_register};
    add_interest(counter, numbers, COUNT_OF(numbers), FOR_COUNTING);
    if (counter->watcher)
        add_interest(counter, counter->watcher->numbers, counter->watcher->count, FOR_WATCHER);
}

// Counting is at odds with two features that programs can do without: the kernel would not restart
// a sequence in copied code, and would restart it at every step; and no engine makes real calls.
// Returns the error that a machine without the feature gives, or 0.
static int withheld_with(const struct syscall *call, struct syscall *undo)
{
    if (syscall_enables_shadow_stack(call, undo))
        return EOPNOTSUPP;
    *undo = *call;
    undo->arguments[2] = RSEQ_FLAG_UNREGISTER;
    return call->number == SYS_rseq ? ENOSYS : 0;
}

static void withhold(struct counted_thread *thread)
{
    struct syscall undo;
    int error = withheld_with(&thread->syscall, &undo);
    if (error && syscall_result(thread_registers(thread->thread)) == 0 &&
        thread_inject(thread->thread, undo) == 0)
        syscall_set_result(thread_change_registers(thread->thread), -error);
}

bool syscall_must_be_stepped(struct counted_thread *thread, const struct syscall *call)
{
    struct syscall undo;
    return call->number == SYS_rt_sigreturn || call->number == SYS_execve ||
           call->number == SYS_execveat || call->number == syscall_of_lane_register ||
           withheld_with(call, &undo) || sandbox_is_extended_by(call) ||
           handover_may_follow(thread->thread, call);
}

static void forget_code(struct counted_thread *thread, remote_address start, uint64_t size)
{
    const struct engine *engine = thread->counter->engine;
    for (struct region *region;
         (region = code_take_region(&thread->space->code, start, start + size));
         region_free(region))
        if (engine->forget_region && thread->space->engine_state)
            engine->forget_region(thread, region);
}

static bool outlasts(const struct code *code, const struct region *region, uint64_t protection)
{
    return region->changeable && protection & PROT_READ &&
           (protection & PROT_EXEC || (protection & PROT_WRITE && code_is_flipped_often(code)));
}

// Forgetting a region changes the list, so the search starts again.
static void follow_protection(struct counted_thread *thread, remote_address start, uint64_t size,
                              uint64_t protection)
{
    struct code *code = &thread->space->code;
    bool flipped = false;
    for (size_t index = 0; index < code->regions.count;) {
        const struct region *region = code->regions.items[index++];
        bool ends = region->start < start + size && start < region->end &&
                    !outlasts(code, region, protection);
        // Other generated code may jump straight into what has ended, and would trap each time.
        if (ends || (flipped && !region->from_file && !region->changeable)) {
            flipped |= !region->from_file;
            forget_code(thread, region->start, 1);
            index = 0;
        }
    }
    code->flips += flipped;
}

static void follow_mapping_change(struct counted_thread *thread, const struct syscall *call)
{
    const uint64_t *arguments = call->arguments;
    switch (call->number) {
    case SYS_mmap:
        if (arguments[3] & MAP_FIXED)
            forget_code(thread, arguments[0], arguments[1]);
        break;
    case SYS_mremap:
        if (arguments[3] & MREMAP_FIXED)
            forget_code(thread, arguments[4], arguments[2]);
        forget_code(thread, arguments[0], arguments[1]);
        break;
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        follow_protection(thread, arguments[0], arguments[1], arguments[2]);
        break;
    case SYS_munmap:
        forget_code(thread, arguments[0], arguments[1]);
        break;
    case SYS_shmdt:
        forget_code(thread, arguments[0], 1);
        break;
    default:
        break;
    }
}

void syscall_before(struct counted_thread *thread, const struct syscall *call)
{
    thread->syscall = *call;
    simulate_up_to(thread, thread_pc(thread));
    pacing_end_respite(thread);
    if (call->number < 0 || call->number >= SYSCALL_LIMIT)
        return;
    const struct counter *counter = thread->counter;
    if (counter->syscall_interest[call->number] & FOR_WATCHER)
        counter->watcher->before(counter->watcher->watcher, thread->thread, call);
    follow_mapping_change(thread, call);
    trap_state_before_syscall(thread, call);
}

void syscall_after(struct counted_thread *thread)
{
    roaming_after_syscall(thread);
    if (thread->syscall.number == SYS_rt_sigreturn) {
        trap_state_read_mask(thread);
        pacing_on_handler_return(thread);
        if (thread->stack)
            call_stack_leave_handler(thread->stack, thread->executed);
        walk_arrive(thread);
    } else if (!syscall_will_restart(thread_registers(thread->thread))) {
        withhold(thread);
        walk_finish_span(thread);
    }
}
