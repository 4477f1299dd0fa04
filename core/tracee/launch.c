#include "tracee/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"

static const int interrupting_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

// What luacpi itself inherited.
static sigset_t inherited_mask, inherited_ignored;
static struct rlimit inherited_file_limit;

static volatile sig_atomic_t running_pid, interruption;

static void pass_on_interruption(int number, siginfo_t *details, void *context)
{
    (void)context;
    if (!running_pid) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    // The terminal signals the whole process group, and so does a program's kill(0, ...).
    int saved_errno = errno;
    bool from_program = details->si_code == SI_USER && details->si_pid == running_pid;
    if (!from_program)
        interruption = number;
    if (!from_program && details->si_code != SI_KERNEL)
        kill(running_pid, number);
    errno = saved_errno;
}

void launch_prepare(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inherited_ignored, number);
    }
    struct sigaction action = {.sa_sigaction = pass_on_interruption,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t index = 0; index < COUNT_OF(interrupting_signals); index++)
        if (!sigismember(&inherited_ignored, interrupting_signals[index]))
            sigaction(interrupting_signals[index], &action, NULL);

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

int launch_interruption(void)
{
    return interruption;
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
    pid_t pid = fork();
    if (pid < 0)
        fail("cannot start %s: %m", launch->path);
    if (pid == 0) {
        close(gate[0]);
        become_program(launch, gate[1]);
    }
    close(gate[1]);
    running_pid = pid;

    // Only root may open this once the process is a zombie.
    char *path = format_text("/proc/%d/io", pid);
    int io_statistics = open(path, O_RDONLY | O_CLOEXEC);
    free(path);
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
    running_pid = 0;
    close(child->gate);
    close(child->io_statistics);
}

void launch_finish(struct child *child, struct outcome *outcome)
{
    siginfo_t ending;
    TEMP_FAILURE_RETRY(waitid(P_PID, child->pid, &ending, WEXITED | WNOWAIT));
    outcome->wall_ns = now_ns() - child->started_ns;

    char statistics[512] = "";
    if (pread(child->io_statistics, statistics, sizeof statistics - 1, 0) < 0)
        statistics[0] = '\0';
    outcome->bytes_read = statistic(statistics, "rchar:");
    outcome->bytes_written = statistic(statistics, "wchar:");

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
