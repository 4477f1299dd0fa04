#include "tracee/family.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc_file.h"
#include "tracee/stop.h"

struct proc_path {
    char text[64];
};

static struct proc_path proc_path(pid_t tid, const char *name)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", tid, name);
    return path;
}

static struct space *open_space(pid_t tid)
{
    struct space *space = NEW(struct space);
    space->users = 1;
    space->memory = open(proc_path(tid, "mem").text, O_RDWR | O_CLOEXEC);
    return space;
}

static void leave_space(struct space *space)
{
    if (--space->users)
        return;
    close(space->memory);
    free(space);
}

static uint64_t clone_flags(struct thread *creator)
{
    struct syscall call = syscall_in_progress(thread_registers(creator));
    uint64_t flags = 0;
    if (call.number == SYS_clone)
        flags = call.arguments[0];
    if (call.number == SYS_clone3)
        thread_read(creator, call.arguments[0], &flags, sizeof flags);
#ifdef SYS_vfork
    if (call.number == SYS_vfork)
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
    return process;
}

struct thread *family_find(const struct family *family, pid_t tid)
{
    return map_get(&family->threads, tid, 0).pointer;
}

struct thread *family_add(struct family *family, pid_t tid, struct thread *creator)
{
    uint64_t flags = creator ? clone_flags(creator) : 0;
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
    if (--thread->process->threads == 0)
        free(thread->process);
    free(thread);
}

void family_exec(struct family *family, struct thread *thread)
{
    map_slot(&family->threads, thread->tid, 0)->pointer = NULL;
    thread->tid = thread->process->pid;
    map_slot(&family->threads, thread->tid, 0)->pointer = thread;
    leave_space(thread->space);
    thread->space = open_space(thread->tid);

    char path[PATH_MAX];
    ssize_t size = readlink(proc_path(thread->tid, "exe").text, path, sizeof path);
    PROFILE_ROW(family->profile, processes, thread->process->row)->path =
        size > 0 ? profile_add_bytes(family->profile, path, size) : 0;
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
        struct proc_file stat;
        if (other == thread || other->process != thread->process ||
            !proc_file_read(&stat, "/proc/%d/task/%d/stat", other->tid, other->tid))
            continue;
        const char *name_end = strrchr(stat.text, ')');
        if (name_end && strncmp(name_end, ") R", 3) == 0)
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
