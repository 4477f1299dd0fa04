// Regions with known costs. usage: passes SCENE [SCALE]
#include <setjmp.h>
#include <sys/time.h>

#include "known.h"
#include "scenes.h"

#define FUNCTION(name, code)                                                                       \
    ".type " #name ", %function\n" #name ":\n" code "\n.size " #name ", . - " #name "\n"
__asm__(".text\n" FUNCTION(spin_by_jump, SPIN_BY_JUMP) FUNCTION(spin_by_falling, SPIN_BY_FALLING)
            FUNCTION(spin, SPIN));
void spin(long turns), spin_by_jump(long turns), spin_by_falling(long turns);

static jmp_buf way_out;

KEPT void plain(void)
{
    spin(1);
    spin(10);
    spin_by_jump(20);
    spin_by_falling(29);
    for (long turn = 0; turn < size; turn++) {
        LUACPI_BEGIN("empty");
        LUACPI_END("empty");
    }
    LUACPI_BEGIN("outer");
    LOOP(5);
    LUACPI_BEGIN("inner, 100% \"quoted\"");
    LOOP(7);
    LUACPI_END("inner, 100% \"quoted\"");
    LUACPI_END("outer");
    LUACPI_END("outer");
    LUACPI_BEGIN("tick"); // also a function
    LOOP(2);
    LUACPI_END("tick");
    tick();
}

KEPT void recurse(int depth)
{
    LUACPI_BEGIN("recursive");
    if (depth)
        recurse(depth - 1);
    LOOP(3);
    LUACPI_END("recursive");
}

KEPT void dive(int depth)
{
    LUACPI_BEGIN("diving");
    if (depth)
        dive(depth - 1);
    else if (size)
        longjmp(way_out, 1);
    LUACPI_END("diving");
}

KEPT void nested(void)
{
    for (volatile int turn = 0; turn < 3; turn++) {
        recurse(4);
        if (!setjmp(way_out))
            dive(turn);
        tick_times(5);
    }
}

enum { THREADS = 3 };
static pthread_barrier_t barrier;

KEPT void *work(void *unused)
{
    for (long turn = 0; turn < size; turn++) {
        spin_by_jump(4);
        tick();
    }
    return unused;
}

KEPT void run_threads(void *(*body)(void *), void (*meanwhile)(void))
{
    pthread_t threads[THREADS];
    for (int index = 0; index < THREADS; index++)
        EXPECT(pthread_create(&threads[index], NULL, body, NULL) == 0);
    meanwhile();
    for (int index = 0; index < THREADS; index++)
        EXPECT(pthread_join(threads[index], NULL) == 0);
}

KEPT void threads(void)
{
    run_threads(work, tick);
}

// The workers call spin in a round, and tick just before and after it.
KEPT void *serve(void *unused)
{
    for (long turn = 0; turn < size; turn++) {
        tick();
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        spin(25);
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        tick();
    }
    return unused;
}

KEPT void round_of_work(void)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
}

KEPT void direct(void)
{
    for (long turn = 0; turn < size; turn++) {
        pthread_barrier_wait(&barrier);
        LUACPI_BEGIN("round");
        round_of_work();
        LUACPI_END("round");
        pthread_barrier_wait(&barrier);
    }
}

KEPT void pool(void)
{
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    run_threads(serve, direct);
}

static volatile int alarms;

HANDLER(on_alarm)
{
    alarms++;
    tick();
}

KEPT void signals(void)
{
    handle(SIGALRM, on_alarm, SA_RESTART);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    long calls = 0;
    for (; alarms < size; calls++)
        spin_by_jump(2);
    mask(SIG_BLOCK, SIGALRM);
    printf("%ld ", calls);
}

KEPT void leave(void)
{
    LOOP(4);
    _exit(0);
}

KEPT void children(void)
{
    spin(2);
    pid_t child = fork();
    spin(child ? 3 : 4);
    if (!child)
        leave();
    expect_success(child);
}

KEPT void strings(void)
{
    char *volatile text = "some text";
    for (long turn = 0; turn < size; turn++)
        EXPECT(strcspn(text, "xyz") == 7);
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        {"plain", plain},     {"nested", nested},     {"threads", threads}, {"pool", pool},
        {"signals", signals}, {"children", children}, {"strings", strings}, {0}};
    return play(scenes, count, arguments);
}
