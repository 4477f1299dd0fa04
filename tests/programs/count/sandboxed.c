// Shuts itself in, as a careful server does: undumpable, and killed if it maps shared memory.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "hazard.h"

enum { PER_PART = 20 };

static void *work(void *unused)
{
    tick_times(PER_PART);
    return unused;
}

static void work_in_thread_and_child(void)
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, work, NULL) == 0);
    pthread_join(thread, NULL);
    pid_t child = fork();
    if (!child) {
        work(NULL);
        _exit(prctl(PR_GET_DUMPABLE));
    }
    expect_success(child);
}

static void forbid(unsigned number)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, 1),
        BPF_STMT(BPF_ST, 3),
        BPF_STMT(BPF_LDX | BPF_MEM, 3),
        BPF_STMT(BPF_LD | BPF_IMM, number + 1),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_X, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof code / sizeof *code, code};
    EXPECT(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(void)
{
    EXPECT(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    work_in_thread_and_child();
    forbid(SYS_memfd_create);
    work_in_thread_and_child();
    forbid(SYS_mremap);
    forbid(SYS_shmat);
    work_in_thread_and_child();
    return report_ticks(3L * PER_PART);
}
