// system_calls NAME: makes calls that a signal would disturb, and fails if one was.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spin.h"

#define EXPECT(actual, expected) expect(#actual, actual, expected)

enum { SIZE = 1 << 20, TIMEOUT_MS = 200, NS_PER_MS = 1000000 };
static int usual_rounds = 60; // or the second argument

static unsigned char pattern[SIZE], received[SIZE];

static void expect(const char *call, long actual, long expected)
{
    if (actual != expected) {
        fprintf(stderr, "%s gave %ld, not %ld (errno: %m)\n", call, actual, expected);
        exit(1);
    }
}

static void expect_children_succeed(void)
{
    for (int status = 0; wait(&status) > 0;)
        EXPECT(status, 0);
}

// Three uneven parts, and an empty one.
static struct msghdr *in_parts(unsigned char *bytes)
{
    static struct iovec parts[4];
    static struct msghdr message = {.msg_iov = parts, .msg_iovlen = 4};
    parts[0] = (struct iovec){bytes, 1000};
    parts[1] = (struct iovec){bytes + 1000, SIZE / 2};
    parts[2] = (struct iovec){bytes, 0};
    parts[3] = (struct iovec){bytes + 1000 + SIZE / 2, SIZE / 2 - 1000};
    return &message;
}

static long send_pattern(int to, bool socket, int round, int file)
{
    switch (round % (socket ? 5 : 2)) {
    case 0:
        return write(to, pattern, SIZE);
    case 1:
        return writev(to, in_parts(pattern)->msg_iov, 4);
    case 2:
        return send(to, pattern, SIZE, 0);
    case 3:
        return sendmsg(to, in_parts(pattern), 0);
    default:
        return sendfile(to, file, &(off_t){0}, SIZE);
    }
}

static long receive_pattern(int from, bool socket, int round)
{
    if (socket && round % 3 == 0)
        return recv(from, received, SIZE, MSG_WAITALL);
    if (socket && round % 3 == 1)
        return recvmsg(from, in_parts(received), MSG_WAITALL);
    long done = 0;
    for (long part = 0; done < SIZE && (part = read(from, received + done, SIZE - done)) > 0;)
        done += part;
    return done;
}

// Each round waits for an answer, so a short read that was wrongly continued would hang.
static void transfer(int from, int to, bool socket, int rounds)
{
    int answers[2];
    int file = fileno(tmpfile());
    EXPECT(pipe(answers), 0);
    EXPECT(write(file, pattern, SIZE), SIZE);
    if (fork() == 0) {
        for (int round = 0; round < rounds; round++) {
            memset(received, 0, SIZE);
            EXPECT(receive_pattern(from, socket, round), SIZE);
            EXPECT(memcmp(received, pattern, SIZE), 0);
            EXPECT(write(answers[1], "", 1), 1);
        }
        exit(0);
    }
    close(answers[1]);
    close(from);
    for (int round = 0; round < rounds; round++) {
        EXPECT(send_pattern(to, socket, round, file), SIZE);
        EXPECT(read(answers[0], received, SIZE), 1);
    }
    expect_children_succeed();
}

static void run_pipe(void)
{
    int ends[2];
    EXPECT(pipe(ends), 0);
    transfer(ends[0], ends[1], false, 4 * usual_rounds);
}

static void run_socket(void)
{
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    // With a timeout, a socket says EINTR where it would otherwise restart.
    struct timeval timeout = {.tv_sec = 60};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(ends[1], SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    transfer(ends[0], ends[1], true, 8 * usual_rounds);
}

static void run_terminal(void)
{
    int outer = -1;
    int inner = -1;
    struct termios raw = {0};
    cfmakeraw(&raw);
    EXPECT(openpty(&outer, &inner, NULL, &raw, NULL), 0);
    transfer(outer, inner, false, usual_rounds / 6);
}

static void run_devices(void)
{
    int zero = open("/dev/zero", O_RDONLY);
    for (int round = 0; round < usual_rounds; round++) {
        EXPECT(getrandom(received, SIZE, 0), SIZE);
        for (int repeat = 0; repeat < 20; repeat++) {
            EXPECT(readv(zero, in_parts(received)->msg_iov, 4), SIZE);
            EXPECT(read(zero, received, SIZE), SIZE);
        }
    }
}

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / NS_PER_MS;
}

static void wait_in_two_ways(int poller, long ns)
{
    sigset_t unsent;
    sigemptyset(&unsent);
    sigaddset(&unsent, SIGUSR2);
    struct epoll_event event;
    EXPECT(epoll_wait(poller, &event, 1, (int)((ns + NS_PER_MS - 1) / NS_PER_MS)), 0);
    EXPECT(sigtimedwait(&unsent, NULL, &(struct timespec){.tv_nsec = ns}), -1);
    EXPECT(errno, EAGAIN);
}

static void run_waits(void)
{
    int poller = epoll_create1(0);
    for (int round = 0; round < 5 * usual_rounds; round++) {
        spin(100000);
        wait_in_two_ways(poller, 1000);
    }
}

static void *keep_busy(void *unused)
{
    for (;;)
        spin(100000);
    return unused;
}

static void send_ignored_signals(void)
{
    pid_t target = getpid();
    if (fork() == 0) {
        for (bool orphan = fork() == 0; orphan && kill(target, SIGCHLD) == 0;)
            usleep(3000);
        exit(0);
    }
    expect_children_succeed();
}

static void run_ignored_in_transfers(void)
{
    send_ignored_signals();
    run_pipe();
    run_socket();
}

// The signals never cease, so a wait that started its timeout afresh would never end.
static void run_ignored(void)
{
    send_ignored_signals();
    long start = now_ms();
    wait_in_two_ways(epoll_create1(0), (long)TIMEOUT_MS * NS_PER_MS);
    EXPECT(now_ms() - start >= 2L * TIMEOUT_MS, true);
}

// Any thread that stops can take a signal that woke another.
static void run_ignored_with_threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, keep_busy, NULL);
    run_ignored();
}

// The reader leaves in the middle of a write, which is then short for a reason of its own.
static void run_broken_pipe(void)
{
    int ends[2];
    EXPECT(pipe(ends), 0);
    signal(SIGPIPE, SIG_IGN);
    if (fork() == 0)
        exit(read(ends[0], received, 1) != 1);
    close(ends[0]);
    EXPECT(write(ends[1], pattern, SIZE), fcntl(ends[1], F_GETPIPE_SZ));
    expect_children_succeed();
}

static void do_nothing(int number)
{
    (void)number;
}

// A signal with a handler must still interrupt.
static void run_handled(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    struct epoll_event event;
    EXPECT(epoll_wait(epoll_create1(0), &event, 1, -1), -1);
    EXPECT(errno, EINTR);
    int ends[2];
    EXPECT(pipe(ends), 0);
    EXPECT(write(ends[1], pattern, SIZE), fcntl(ends[1], F_GETPIPE_SZ));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {
        {"pipe", run_pipe},
        {"socket", run_socket},
        {"terminal", run_terminal},
        {"devices", run_devices},
        {"waits", run_waits},
        {"ignored", run_ignored},
        {"handled", run_handled},
        {"broken_pipe", run_broken_pipe},
        {"ignored_with_threads", run_ignored_with_threads},
        {"ignored_in_transfers", run_ignored_in_transfers},
    };
    if (argc > 2)
        usual_rounds = (int)strtol(argv[2], NULL, 10);
    for (size_t index = 0; index < SIZE; index++)
        pattern[index] = index % 251;
    for (size_t index = 0; argc > 1 && index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(argv[1], cases[index].name) == 0) {
            cases[index].run();
            return 0;
        }
    }
    return 2;
}
