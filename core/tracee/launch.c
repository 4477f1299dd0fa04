#include "tracee/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/proc_file.h"
#include "tracee/job.h"

// What luacpi itself inherited.
static sigset_t inherited_mask, inherited_ignored;
static struct rlimit inherited_file_limit;

void launch_prepare(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inherited_ignored, number);
    }
    signal(SIGCHLD, SIG_DFL);
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_signal, &inherited_mask);

    // Each traced process takes a descriptor.
    getrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    rlim_t most = inherited_file_limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){most, most});
}

static _Noreturn void become_program(const struct launch *launch, int gate)
{
    // With a standard stream closed, the gate may have taken its number.
    gate = fcntl(gate, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    for (int stream = 0; stream < 3; stream++)
        if (launch->streams[stream] >= 0)
            dup2(launch->streams[stream], stream);
    if (launch->cpus)
        sched_setaffinity(0, sizeof *launch->cpus, launch->cpus);
    setrlimit(RLIMIT_NOFILE, &inherited_file_limit);
    for (int number = 1; number < NSIG; number++)
        signal(number, sigismember(&inherited_ignored, number) == 1 ? SIG_IGN : SIG_DFL);

    // Killing luacpi is killing the job, whether or not the program is traced.
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    char go;
    if (read(gate, &go, 1) == 1) {
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        execvp(launch->path, launch->argv);
        int cause = errno;
        send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    }
    _exit(EXIT_CANNOT_RUN);
}

struct child launch_start(const struct launch *launch)
{
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) < 0)
        fail("cannot start %s: %m", launch->path);
    // luacpi's handlers must not run in the child.
    sigset_t all, usual;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &usual);
    pid_t pid = fork();
    if (pid < 0)
        fail("cannot start %s: %m", launch->path);
    if (pid == 0) {
        close(gate[0]);
        become_program(launch, gate[1]);
    }
    close(gate[1]);
    job_set_program(pid);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);

    // Only root may open this once the process is a zombie.
    int io_statistics = proc_open(O_RDONLY, "/proc/%d/io", pid);
    return (struct child){
        .pid = pid, .path = launch->path, .gate = gate[0], .io_statistics = io_statistics};
}

void launch_release(struct child *child)
{
    child->started_ns = now_ns();
    send(child->gate, "", 1, MSG_NOSIGNAL);
}

static int64_t statistic(const char *text, const char *label)
{
    const char *found = strstr(text, label);
    return found ? strtoll(found + strlen(label), NULL, 10) : -1;
}

static int64_t ns_of(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

static void forget(struct child *child)
{
    job_set_program(0);
    close(child->gate);
    close(child->io_statistics);
}

// Takes the child's stops and continuations, but leaves its end.
static bool await_end(const struct child *child, int flags)
{
    for (;;) {
        siginfo_t change = {0};
        if (TEMP_FAILURE_RETRY(waitid(P_PID, child->pid, &change,
                                      WEXITED | WSTOPPED | WCONTINUED | WNOWAIT | flags)) < 0)
            return true;
        if (change.si_code != CLD_STOPPED && change.si_code != CLD_CONTINUED)
            return change.si_pid;
        waitid(P_PID, child->pid, &change, WSTOPPED | WCONTINUED | WNOHANG);
        if (change.si_code == CLD_STOPPED)
            job_on_program_stop(change.si_status);
        else
            job_on_program_continue();
    }
}

bool launch_has_ended(const struct child *child)
{
    return await_end(child, WNOHANG);
}

void launch_finish(struct child *child, struct outcome *outcome)
{
    await_end(child, 0);
    outcome->wall_ns = now_ns() - child->started_ns;

    struct proc_file statistics;
    proc_file_reread(&statistics, child->io_statistics);
    outcome->bytes_read = statistic(statistics.text, "rchar:");
    outcome->bytes_written = statistic(statistics.text, "wchar:");

    int status;
    struct rusage usage;
    CHECK(wait4(child->pid, &status, 0, &usage) == child->pid);
    outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->exit_status = outcome->signal ? 128 + outcome->signal : WEXITSTATUS(status);
    outcome->user_ns = ns_of(usage.ru_utime);
    outcome->system_ns = ns_of(usage.ru_stime);

    int cause;
    if (recv(child->gate, &cause, sizeof cause, MSG_DONTWAIT) == sizeof cause)
        fail_with(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s",
                  child->path, strerror(cause));
    forget(child);
}

void launch_abandon(struct child *child)
{
    kill(child->pid, SIGKILL);
    waitpid(child->pid, NULL, 0);
    forget(child);
}
