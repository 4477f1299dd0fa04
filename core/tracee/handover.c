#include "tracee/handover.h"

#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "symbols/elf_file.h"
#include "tracee/family.h"

struct handover {
    pid_t tid; // 0 for none
    const char *reason;
};

// Copied code reads the time counter, and each engine needs a few calls of its own.
static bool forbids_tracing(const struct syscall *call)
{
    int first = (int)call->arguments[0], second = (int)call->arguments[1];
    if (call->number == SYS_seccomp)
        return first == SECCOMP_SET_MODE_STRICT && !second && !call->arguments[2];
    return call->number == SYS_prctl &&
           ((first == PR_SET_SECCOMP && second == SECCOMP_MODE_STRICT) ||
            (first == PR_SET_TSC && second == PR_TSC_SIGSEGV));
}

static struct handover handover_for(struct thread *thread, const struct syscall *call)
{
    uint64_t request = call->arguments[0];
    if (call->number == SYS_ptrace && request == PTRACE_TRACEME)
        return (struct handover){thread->tid, "it asked its parent to trace it"};
    if (call->number == SYS_ptrace && (request == PTRACE_ATTACH || request == PTRACE_SEIZE))
        return (struct handover){(pid_t)call->arguments[1], "the program began to trace it"};
    if (family_clone_flags(thread, call) & CLONE_UNTRACED)
        return (struct handover){thread->tid, "it began to trace itself, as a leak check does"};
    if (forbids_tracing(call))
        return (struct handover){thread->tid, "it gave up the time counter"};
    return (struct handover){0};
}

bool handover_may_follow(struct thread *thread, const struct syscall *call)
{
    return handover_for(thread, call).tid != 0;
}

bool handover_is_likely(const struct thread *thread)
{
    static const char *const endings[] = {"ptrace", "__asan_init", "__lsan_init"};
    char *path = format_text("/proc/%d/exe", thread->tid);
    struct elf_file *file = elf_file_open(path);
    free(path);
    if (!file)
        return false;
    struct bytes names = elf_file_section_named(file, ".dynstr").bytes;
    bool found = false;
    for (size_t index = 0; index < COUNT_OF(endings) && names.start; index++)
        found |=
            memmem(names.start, names.size, endings[index], strlen(endings[index]) + 1) != NULL;
    elf_file_free(file);
    return found;
}

void handover_begin(struct thread *thread)
{
    struct handover handover = handover_for(thread, &thread->repair.call);
    struct thread *target = handover.tid ? family_find(thread->family, handover.tid) : NULL;
    if (!target)
        return;
    thread->awaited = target->process->pid;
    family_release(thread->family, target->process, handover.reason);
}

bool handover_is_complete(const struct thread *caller)
{
    MAP_EACH (entry, &caller->family->threads) {
        const struct thread *other = entry->value.pointer;
        if (other->process->pid == caller->awaited && !other->exiting && !other->awaited)
            return false;
    }
    return true;
}
