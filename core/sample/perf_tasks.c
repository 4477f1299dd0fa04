// Any record may have been lost, so none is relied on to have come before another.
#include "sample/perf_tasks.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

static struct perf_process *process_add(struct perf_tasks *tasks, pid_t pid,
                                        const struct perf_process *parent)
{
    struct profile *profile = tasks->recorder->profile;
    struct perf_process *process = NEW(struct perf_process);
    text_id path = parent ? PROFILE_ROW(profile, processes, parent->row)->path : 0;
    process->pid = pid;
    process->row = PROFILE_ADD(profile, processes, .run = tasks->recorder->run,
                               .parent = parent ? parent->row : 0, .path = path);
    if (parent) {
        code_map_copy(&process->code, &parent->code);
        process->losses_seen = parent->losses_seen;
    }
    map_slot(&tasks->processes, pid, 0)->pointer = process;
    return process;
}

static void thread_remove(struct perf_tasks *tasks, pid_t tid)
{
    struct perf_thread *thread = map_get(&tasks->threads, tid, 0).pointer;
    if (!thread)
        return;
    struct perf_process *process = thread->process;
    map_slot(&tasks->threads, tid, 0)->pointer = NULL;
    VEC_FREE(&thread->deep_stack.frames);
    free(thread);
    if (--process->threads)
        return;
    if (map_get(&tasks->processes, process->pid, 0).pointer == process)
        map_slot(&tasks->processes, process->pid, 0)->pointer = NULL;
    code_map_free(&process->code);
    free(process);
}

struct perf_thread *perf_tasks_find(struct perf_tasks *tasks, pid_t pid, pid_t tid)
{
    struct perf_thread *thread = map_get(&tasks->threads, tid, 0).pointer;
    if (thread)
        return thread;
    struct perf_process *process = map_get(&tasks->processes, pid, 0).pointer;
    if (!process)
        process = process_add(tasks, pid, NULL);
    process->threads++;
    thread = NEW(struct perf_thread);
    thread->tid = tid;
    thread->process = process;
    thread->row = PROFILE_ADD(tasks->recorder->profile, threads, .process = process->row,
                              .executed = PROFILE_NIL);
    map_slot(&tasks->threads, tid, 0)->pointer = thread;
    return thread;
}

static void on_fork(struct perf_tasks *tasks, const struct task_record *record)
{
    struct profile *profile = tasks->recorder->profile;
    thread_remove(tasks, (pid_t)record->tid);
    const struct perf_thread *creator =
        perf_tasks_find(tasks, (pid_t)record->parent_pid, (pid_t)record->parent_tid);
    if (record->pid != record->parent_pid)
        process_add(tasks, (pid_t)record->pid, creator->process);
    row_id row = perf_tasks_find(tasks, (pid_t)record->pid, (pid_t)record->tid)->row;
    PROFILE_ROW(profile, threads, row)->name = PROFILE_ROW(profile, threads, creator->row)->name;
}

// A thread that executes a program takes over the id of its process, whose other threads are gone.
static void take_over_id(struct perf_tasks *tasks, pid_t pid)
{
    if (map_get(&tasks->threads, pid, 0).pointer)
        return;
    MAP_EACH (entry, &tasks->threads) {
        struct perf_thread *thread = entry->value.pointer;
        if (thread->process->pid == pid) {
            entry->value.pointer = NULL;
            thread->tid = pid;
            map_slot(&tasks->threads, pid, 0)->pointer = thread;
            return;
        }
    }
}

static void on_comm(struct perf_tasks *tasks, const struct comm_record *record)
{
    struct profile *profile = tasks->recorder->profile;
    bool executed = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    if (executed)
        take_over_id(tasks, (pid_t)record->pid);
    struct perf_thread *thread = perf_tasks_find(tasks, (pid_t)record->pid, (pid_t)record->tid);
    PROFILE_ROW(profile, threads, thread->row)->name = profile_add_text(profile, record->name);
    if (executed) {
        code_map_free(&thread->process->code);
        thread->process->awaits_path = true;
        thread->deep_stack.frames.count = 0;
    }
}

static void on_mmap(struct perf_tasks *tasks, const struct mmap_record *record)
{
    struct profile *profile = tasks->recorder->profile;
    struct perf_process *process =
        perf_tasks_find(tasks, (pid_t)record->pid, (pid_t)record->tid)->process;
    struct mapping mapping = {
        .start = record->start,
        .end = record->start + record->size,
        .offset = record->inode ? record->offset : 0,
        .protection = (int)record->protection,
        .shared = record->flags & MAP_SHARED,
        .device = makedev(record->major, record->minor),
        .inode = record->inode,
        .path = strcmp(record->path, "//anon") == 0 ? "" : (char *)record->path,
    };
    code_map_add(&process->code, tasks->recorder->modules, process->pid, &mapping);
    if (process->awaits_path && mapping.inode) {
        PROFILE_ROW(profile, processes, process->row)->path =
            profile_add_text(profile, mapping.path);
        process->awaits_path = false;
    }
}

void perf_tasks_update(struct perf_tasks *tasks, const struct perf_event_header *record)
{
    switch (record->type) {
    case PERF_RECORD_FORK:
        on_fork(tasks, (const void *)record);
        break;
    case PERF_RECORD_EXIT:
        thread_remove(tasks, (pid_t)((const struct task_record *)record)->tid);
        break;
    case PERF_RECORD_COMM:
        on_comm(tasks, (const void *)record);
        break;
    case PERF_RECORD_MMAP2:
        on_mmap(tasks, (const void *)record);
        break;
    default:
        break;
    }
}

void perf_tasks_free(struct perf_tasks *tasks)
{
    VEC(pid_t) tids = {0};
    MAP_EACH (entry, &tasks->threads)
        VEC_PUSH(&tids, (pid_t)entry->key);
    VEC_EACH (tid, &tids)
        thread_remove(tasks, *tid);
    VEC_FREE(&tids);
    map_free(&tasks->threads);
    map_free(&tasks->processes);
}
