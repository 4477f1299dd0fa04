#include "tracee/family.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc_file.h"
#include "tracee/stop.h"

static void open_files(struct space *space, pid_t tid)
{
    space->memory = proc_open(O_RDWR, "/proc/%d/mem", tid);
    space->maps = proc_open(O_RDONLY, "/proc/%d/maps", tid);
}

static struct space *open_space(pid_t tid)
{
    struct space *space = NEW(struct space);
    space->users = 1;
    open_files(space, tid);
    return space;
}

static void leave_space(struct space *space)
{
    if (--space->users)
        return;
    close(space->memory);
    close(space->maps);
    free(space);
}

// The child of a process that has made itself undumpable (ssh-agent) is closed to its tracer too.
static void open_undumpable_child(struct thread *thread)
{
    if (thread_inject(thread, (struct syscall){SYS_prctl, {PR_GET_DUMPABLE}}) != 0)
        return;
    thread_inject(thread, (struct syscall){SYS_prctl, {PR_SET_DUMPABLE, true}});
    open_files(thread->space, thread->tid);
    thread_inject(thread, (struct syscall){SYS_prctl, {PR_SET_DUMPABLE, false}});
}

uint64_t family_clone_flags(struct thread *thread, const struct syscall *call)
{
    uint64_t flags = 0;
    if (call->number == SYS_clone)
        flags = call->arguments[0];
    if (call->number == SYS_clone3)
        thread_read(thread, call->arguments[0], &flags, sizeof flags);
#ifdef SYS_vfork
    if (call->number == SYS_vfork)
        flags = CLONE_VM;
#endif
    return flags;
}

static struct process *add_process(struct family *family, pid_t pid, const struct process *parent)
{
    struct profile *profile = family->profile;
    text_id path = parent ? PROFILE_ROW(profile, processes, parent->row)->path : 0;
    struct process *process = NEW(struct process);
    process->pid = pid;
    process->row = PROFILE_ADD(profile, processes, .run = family->run,
                               .parent = parent ? parent->row : 0, .path = path);
    if (parent)
        sandbox_inherit(&process->filters, &parent->filters);
    return process;
}

struct thread *family_find(const struct family *family, pid_t tid)
{
    return map_get(&family->threads, tid, 0).pointer;
}

struct thread *family_add(struct family *family, pid_t tid, struct thread *creator)
{
    struct syscall call =
        creator ? syscall_in_progress(thread_registers(creator)) : (struct syscall){.number = -1};
    uint64_t flags = family_clone_flags(creator, &call);
    struct thread *thread = NEW(struct thread);
    thread->tid = tid;
    thread->family = family;
    thread->process = creator ? creator->process : NULL;
    if (!creator || !(flags & CLONE_THREAD))
        thread->process = add_process(family, tid, thread->process);
    thread->process->threads++;

    if (creator && flags & CLONE_VM) {
        thread->space = creator->space;
        thread->space->users++;
    } else {
        thread->space = open_space(tid);
        thread->space->syscall_instruction = creator ? creator->space->syscall_instruction : 0;
        if (creator && thread->space->maps < 0)
            open_undumpable_child(thread);
    }
    thread->row = PROFILE_ADD(family->profile, threads, .process = thread->process->row,
                              .executed = PROFILE_NIL);
    map_slot(&family->threads, tid, 0)->pointer = thread;
    family->thread_count++;
    return thread;
}

void family_remove(struct family *family, struct thread *thread)
{
    map_slot(&family->threads, thread->tid, 0)->pointer = NULL;
    family->thread_count--;
    leave_space(thread->space);
    if (--thread->process->threads == 0) {
        sandbox_free(&thread->process->filters);
        free(thread->process);
    }
    free(thread);
}

void family_exec(struct family *family, struct thread *thread)
{
    map_slot(&family->threads, thread->tid, 0)->pointer = NULL;
    thread->tid = thread->process->pid;
    map_slot(&family->threads, thread->tid, 0)->pointer = thread;
    leave_space(thread->space);
    thread->space = open_space(thread->tid);

    char *link = format_text("/proc/%d/exe", thread->tid), path[PATH_MAX];
    ssize_t size = readlink(link, path, sizeof path);
    free(link);
    PROFILE_ROW(family->profile, processes, thread->process->row)->path =
        size > 0 ? profile_add_bytes(family->profile, path, size) : 0;
}

const char *process_name(const struct process *process, const struct profile *profile)
{
    text_id path = PROFILE_ROW(profile, processes, process->row)->path;
    return path ? profile_text(profile, path).bytes : "a child";
}

void family_release(struct family *family, struct process *process, const char *reason)
{
    if (process->released)
        return;
    process->released = true;
    MAP_EACH (entry, &family->threads) {
        struct thread *thread = entry->value.pointer;
        if (thread->process == process && !thread->awaited)
            thread_interrupt(thread);
    }
    struct profile *profile = family->profile;
    char *text = format_text("luacpi let go of %s before its end, because %s",
                             process_name(process, profile), reason);
    profile_add_note(profile, "set free", text);
    free(text);
}

void thread_wait_for_others(struct thread *thread)
{
    MAP_EACH (entry, &thread->family->threads) {
        struct thread *other = entry->value.pointer;
        if (other->stops_soon && other->runs_long)
            thread_interrupt(other);
        if (other->stops_soon)
            stop_await(other->tid, NO_DEADLINE);
        other->stops_soon = false;
    }
}

void family_interrupt_running_siblings(struct thread *thread)
{
    MAP_EACH (entry, &thread->family->threads) {
        struct thread *other = entry->value.pointer;
        struct proc_stat stat;
        if (other != thread && other->process == thread->process &&
            proc_stat_read(&stat, other->tid, other->tid) && stat.runnable)
            thread_interrupt(other);
    }
}

void family_record_name(struct family *family, struct thread *thread)
{
    struct proc_file name;
    proc_file_read(&name, "/proc/%d/comm", thread->tid);
    size_t size = strlen(name.text);
    if (size > 1) // it ends with a newline
        PROFILE_ROW(family->profile, threads, thread->row)->name =
            profile_add_bytes(family->profile, name.text, size - 1);
}
