#include "tracee/job.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "tracee/launch.h"

// Its value is a signal's number. From the front it means "I was sent this"; to it, "stop by this".
#define RELAY SIGRTMAX

enum purpose { NOT_RELAYED, ENDS, STOPS, ONLY_FOR_PROGRAM };

static const enum purpose purposes[NSIG] = {
    [SIGINT] = ENDS,
    [SIGQUIT] = ENDS,
    [SIGTERM] = ENDS,
    [SIGHUP] = ENDS,
    [SIGTSTP] = STOPS,
    [SIGCONT] = ONLY_FOR_PROGRAM,
    [SIGUSR1] = ONLY_FOR_PROGRAM,
    [SIGUSR2] = ONLY_FOR_PROGRAM,
};

static struct {
    pid_t front;
    atomic_bool *stopped; // shared with the front
    sigset_t relayed;
    _Atomic pid_t program;
    _Atomic int interruption;
    atomic_bool has_work_to_lose;
    int64_t received_ns[NSIG]; // until the front reports the same signal
    void (*stop_hook)(void *argument);
    void *stop_argument;
} job;

static sigset_t set_of(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

// Stops or ends this process as the signal would by default, unless `wanted` has become false.
// The test comes after the raise, so that no SIGCONT is missed: a later one cancels the signal.
static void suffer(int number, const atomic_bool *wanted)
{
    sigset_t only = set_of(number), before;
    struct sigaction usual;
    pthread_sigmask(SIG_BLOCK, &only, &before);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &usual);
    raise(number);
    if (wanted && !*wanted)
        signal(number, SIG_IGN);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    sigaction(number, &usual, NULL);
}

static void end_like(int status)
{
    if (WIFEXITED(status))
        _exit(WEXITSTATUS(status));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    suffer(WTERMSIG(status), NULL);
    _exit(128 + WTERMSIG(status)); // no signal ends a container's first process
}

static _Noreturn void be_front(pid_t recorder, const sigset_t *awaited)
{
    for (;;) {
        siginfo_t details;
        int number = sigwaitinfo(awaited, &details), status;
        // A container's first process also inherits orphans.
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == recorder)
                end_like(status);
        if (number == RELAY && details.si_pid == recorder)
            suffer(details.si_value.sival_int, job.stopped);
        // A terminal signals the whole group, except that its hangup is for the session's leader.
        if (number < 0 || !purposes[number] || details.si_pid == recorder ||
            (details.si_code == SI_KERNEL && number != SIGHUP && number != SIGCONT))
            continue;
        if (number == SIGCONT)
            kill(recorder, SIGCONT);
        sigqueue(recorder, RELAY, (union sigval){.sival_int = number});
    }
}

static void stop_front(int number)
{
    *job.stopped = true;
    message_make_room();
    if (number == SIGSTOP)
        kill(job.front, SIGSTOP);
    else
        sigqueue(job.front, RELAY, (union sigval){.sival_int = number});
}

static void act_between_runs(int number)
{
    if (purposes[number] == STOPS) {
        stop_front(number);
        suffer(number, NULL);
        job_on_program_continue();
    } else if (purposes[number] == ENDS && job.has_work_to_lose && !job.interruption) {
        job.interruption = number;
    } else if (purposes[number] == ENDS) {
        message_make_room();
        suffer(number, NULL);
    }
}

static void act(int number, bool program_has_it)
{
    pid_t program = job.program;
    if (!program)
        return act_between_runs(number);
    if (purposes[number] == ENDS)
        job.interruption = number;
    if (!program_has_it)
        kill(program, number);
}

// A signal to the whole group comes twice: directly, and then from the front.
static void on_relayed(int number)
{
    int64_t received_ns = job.received_ns[number];
    job.received_ns[number] = 0;
    if (!received_ns || now_ns() - received_ns > NS_PER_SECOND)
        act(number, false);
}

static void on_received(int number, const siginfo_t *details)
{
    bool from_terminal = details->si_code == SI_KERNEL;
    if (!from_terminal || number == SIGHUP || number == SIGCONT)
        job.received_ns[number] = now_ns();
    // The sender may have picked luacpi's processes by name, and must get the end that it asks for.
    if (from_terminal || details->si_pid != job.program || !job.program)
        act(number, from_terminal || purposes[number] != ENDS);
}

static void on_signal(int number, siginfo_t *details, __attribute__((unused)) void *context)
{
    int cause = errno;
    if (number == RELAY && details->si_pid == job.front)
        on_relayed(details->si_value.sival_int);
    else if (number != RELAY && details->si_pid != job.front)
        on_received(number, details);
    errno = cause;
}

static void choose_relayed(void)
{
    job.relayed = set_of(RELAY);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction inherited;
        if (purposes[number] && sigaction(number, NULL, &inherited) == 0 &&
            inherited.sa_handler != SIG_IGN)
            sigaddset(&job.relayed, number);
    }
}

static void handle_relayed(void)
{
    struct sigaction action = {
        .sa_sigaction = on_signal, .sa_mask = job.relayed, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&job.relayed, number) == 1)
            sigaction(number, &action, NULL);
    sigprocmask(SIG_UNBLOCK, &job.relayed, NULL);
}

void job_start(void)
{
    choose_relayed();
    // The whole group gets these two when the program uses the terminal from the background.
    sigset_t blocked = job.relayed;
    sigaddset(&blocked, SIGTTIN);
    sigaddset(&blocked, SIGTTOU);
    sigaddset(&blocked, SIGCHLD);
    sigprocmask(SIG_BLOCK, &blocked, NULL);

    job.front = getpid();
    job.stopped =
        mmap(NULL, sizeof *job.stopped, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    fflush(NULL);
    pid_t recorder = job.stopped == MAP_FAILED ? -1 : fork();
    if (recorder < 0)
        fail("cannot start a process: %m. Check the limits that `ulimit -a` shows.");
    if (recorder)
        be_front(recorder, &blocked);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != job.front)
        _exit(EXIT_LUACPI_FAILED);
    handle_relayed();
}

void job_allow_ending(void)
{
    job.has_work_to_lose = false;
}

void job_set_program(pid_t pid)
{
    job.program = pid;
    job.has_work_to_lose = true;
    job_on_program_continue();
    if (pid && job.interruption) // it came after the decision to make this run
        kill(pid, job.interruption);
}

void job_on_program_stop(int signal)
{
    if (!job.front || job_is_stopped())
        return;
    if (job.stop_hook)
        job.stop_hook(job.stop_argument);
    stop_front(signal);
}

void job_on_program_continue(void)
{
    if (job.front && atomic_exchange(job.stopped, false))
        kill(job.front, SIGCONT);
}

bool job_is_stopped(void)
{
    return job.front && *job.stopped;
}

void job_set_stop_hook(void (*hook)(void *argument), void *argument)
{
    job.stop_hook = hook;
    job.stop_argument = argument;
}

int job_interruption(void)
{
    return job.interruption;
}

bool job_was_told_to_stop(const struct outcome *outcome)
{
    int signal = outcome->signal;
    return job_interruption() || signal == SIGINT || signal == SIGTERM || signal == SIGHUP ||
           signal == SIGQUIT || signal == SIGKILL;
}
