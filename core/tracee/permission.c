#include "tracee/permission.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/proc_file.h"

enum { YAMA_ADMIN_ONLY = 2, YAMA_NOBODY = 3 };

void require_own_proc(void)
{
    char own[sizeof "4294967295"] = "";
    if (readlink("/proc/self", own, sizeof own - 1) < 0 || strtol(own, NULL, 10) != getpid())
        fail("cannot record: /proc is not mounted, or belongs to another PID namespace. Mount it "
             "with `mount -t proc proc /proc`, or give unshare --mount-proc.");
}

// No security module is asked about a process that does not exist.
static bool call_itself_is_refused(void)
{
    return ptrace(PTRACE_CONT, -1, 0, 0) < 0 && errno != ESRCH;
}

static char *explain(pid_t child, int error)
{
    struct proc_file file;
    if (call_itself_is_refused() && proc_status_field(getpid(), "Seccomp"))
        return format_text("a seccomp filter refuses ptrace (%s); with Docker or Podman, "
                           "`--cap-add SYS_PTRACE` allows it, or under a profile of your own "
                           "`--security-opt seccomp=unconfined`; with systemd, "
                           "`SystemCallFilter=@debug`",
                           strerror(error));
    if (error == ENOSYS)
        return format_text("there is no ptrace here, as under qemu-user; run on a machine of this "
                           "architecture (for a container, without `--platform`)");
    long tracer = proc_status_field(child, "TracerPid");
    if (tracer) {
        proc_file_read(&file, "/proc/%ld/comm", tracer);
        return format_text("ptrace is taken: %.*s (process %ld) already traces luacpi's children; "
                           "run luacpi outside it",
                           (int)strcspn(file.text, "\n"), file.text, tracer);
    }
    proc_file_read(&file, "/proc/sys/kernel/yama/ptrace_scope");
    long scope = strtol(file.text, NULL, 10);
    if (scope == YAMA_ADMIN_ONLY)
        return format_text("kernel.yama.ptrace_scope is 2; `sysctl kernel.yama.ptrace_scope=1` on "
                           "the host allows ptrace, as does `--cap-add SYS_PTRACE` for root in a "
                           "container");
    if (scope == YAMA_NOBODY)
        return format_text("kernel.yama.ptrace_scope is 3, which forbids ptrace until the next "
                           "boot; set `kernel.yama.ptrace_scope=1` in /etc/sysctl.d, and reboot");
    if (prctl(PR_GET_DUMPABLE) != 1)
        return format_text("ptrace is refused because luacpi's own file is unreadable, set-ID or "
                           "has capabilities; install it with mode 755");
    return format_text("a security policy refuses ptrace (%s); with Docker or Podman, `--cap-add "
                       "SYS_PTRACE --security-opt apparmor=unconfined` allows it; under SELinux, "
                       "`setsebool deny_ptrace 0`",
                       strerror(error));
}

const char *ptrace_refusal_advice(pid_t child, int error)
{
    static char *advice;
    free(advice);
    return advice = explain(child, error);
}

const char *ptrace_refusal(void)
{
    pid_t parent = getpid(), child = fork();
    if (child < 0)
        fail("cannot start a process: %m. Check the limits that `ulimit -a` shows.");
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        while (getppid() == parent)
            pause();
        _exit(EXIT_SUCCESS);
    }
    bool refused = ptrace(PTRACE_SEIZE, child, 0, 0) < 0;
    const char *advice = refused ? ptrace_refusal_advice(child, errno) : NULL;
    kill(child, SIGKILL);
    for (int status; waitpid(child, &status, 0) == child && WIFSTOPPED(status);) {
    }
    return advice;
}
