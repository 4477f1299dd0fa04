// usage: allocating SCENE [NUMBER]. Each scene's allocations are known, and nothing else makes any.
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

static long number;
static void *volatile last;
static volatile size_t too_much = SIZE_MAX / 4;

static void *used(void *block)
{
    return last = block;
}

KEPT static void leak(void)
{
    used(malloc(100)); // NOLINT(*-signal-handler): the signal is raised where that is safe
}

KEPT static void churn(void)
{
    for (int round = 0; round < 50; round++)
        free(used(malloc(10)));
}

KEPT static void hold(void)
{
    void *first = used(malloc(3000)), *second = used(calloc(4, 500));
    free(first);
    free(second);
}

static void basics(void)
{
    leak();
    churn();
    hold();
    leak();
}

static void forms(void)
{
    void *aligned = NULL, *block = used(realloc(used(NULL), 10));
    block = used(realloc(block, 2000));
    block = used(reallocarray(block, 3, 100));
    if (used(realloc(block, too_much)) || used(malloc(too_much)) || used(calloc(too_much, 64)) ||
        !posix_memalign(&aligned, 64, too_much) || posix_memalign(&aligned, 64, 40))
        abort();
    free(used(aligned_alloc(128, 256)));
    free(used(memalign(32, 5)));
    free(used(malloc(0))); // NOLINT(*.UnixAPI)
    free(used(NULL));
    free(used(aligned));
    free(block); // NOLINT(*.Malloc): the realloc failed
}

// Blocks pass from thread to thread, so that addresses come round in every order.
static void *swap_blocks(void *size)
{
    static _Atomic(void *) slots[4];
    for (long round = 0; round < number; round++)
        free(atomic_exchange(&slots[round % 4], realloc(malloc(1), (size_t)size)));
    for (int index = 0; index < 4; index++)
        free(atomic_exchange(&slots[index], NULL));
    return NULL;
}

static void threads(void)
{
    pthread_t all[4];
    for (size_t index = 0; index < 4; index++)
        pthread_create(&all[index], NULL, swap_blocks, (void *)(10 * (index + 1)));
    for (size_t index = 0; index < 4; index++)
        pthread_join(all[index], NULL);
}

static void children(void)
{
    void *inherited = used(malloc(1000));
    for (int execs = 0; execs < 2; execs++) {
        if (fork() == 0) {
            free(inherited);
            used(malloc(7));
            _exit(execs ? execl("/proc/self/exe", "allocating", "basics", NULL) : 0);
        }
        wait(NULL);
    }
    free(inherited);
}

static void crash(void)
{
    leak();
    raise(SIGKILL);
}

KEPT static void descend(long depth)
{
    depth ? descend(depth - 1) : churn();
    used(NULL);
}

KEPT static void realigned(void)
{
    _Alignas(64) char aligned[64];
    char varying[number + 1];
    used(aligned), used(varying);
    churn();
    used(NULL);
}

static void on_signal(int signal)
{
    (void)signal;
    leak();
    used(NULL);
}

static void stacks(void)
{
    descend(number);
    realigned();
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    used(NULL);
}

static void wander(int depth);

// Frames of fixed and of varying size, which leave old return addresses lying in their room.
#define WANDERER(name, size)                                                                       \
    KEPT static void name(int depth)                                                               \
    {                                                                                              \
        char room[size];                                                                           \
        used(room);                                                                                \
        wander(depth);                                                                             \
        used(NULL);                                                                                \
    }
WANDERER(narrow, 8)
WANDERER(wide, 72)
WANDERER(varying, 16 * (1 + rand() % 12))

static size_t path; // a digit for each of those on the stack

// Each block's size spells the stack that it came from.
static void wander(int depth)
{
    for (int turn = 0; depth && turn < 3; turn++) {
        int way = 1 + rand() % 3;
        path = path * 4 + way;
        (way == 1 ? narrow : way == 2 ? wide : varying)(depth - 1);
        path /= 4;
    }
    if (rand() % 2)
        free(used(malloc(path)));
}

static void random_stacks(void)
{
    srand(number);
    for (int round = 0; round < 30; round++)
        wander(6);
}

static void huge(void)
{
    free(used(malloc((size_t)5 << 30)));
    exit(last ? 0 : 77);
}

// Prints its own account of a seeded run.
static void random_calls(void)
{
    enum { SLOTS = 64 };
    void *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0}, count = 0, bytes = 0, held = 0, peak = 0;
    srand(number);
    for (int round = 0; round < 100000; round++) {
        int slot = rand() % SLOTS, way = rand() % 4;
        size_t size = way ? 1 + rand() % (1 << rand() % 16) : 0;
        if (way != 3)
            free(blocks[slot]);
        blocks[slot] = way == 1   ? malloc(size)
                       : way == 2 ? calloc(1, size)
                       : way == 3 ? realloc(blocks[slot], size)
                                  : NULL;
        count += size > 0, bytes += size, held += size - sizes[slot], sizes[slot] = size;
        peak = held > peak ? held : peak;
    }
    char line[100];
    exit(write(1, line, sprintf(line, "%zu %zu %zu %zu\n", count, bytes, peak, held)) < 0);
}

static void prints(void)
{
    puts("hello");
    leak();
}

int main(int argc, char **argv)
{
    // clang-format off
#define SCENE(name) {#name, name}
    // clang-format on
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(basics),       SCENE(forms),        SCENE(threads), SCENE(children),
                  SCENE(crash),        SCENE(stacks),       SCENE(huge),    SCENE(prints),
                  SCENE(random_calls), SCENE(random_stacks)};
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t index = 0; index < sizeof scenes / sizeof *scenes; index++)
        if (strcmp(argv[1], scenes[index].name) == 0)
            scenes[index].play();
    return 0;
}
