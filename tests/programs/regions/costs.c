// Regions whose times, allocations, page faults and samples are known. usage: costs SCENE [SCALE]
#include <time.h>

#include "scenes.h"

static void *volatile sink;

KEPT void allocate_blocks(long count)
{
    for (long index = 0; index < count; index++) {
        sink = malloc(100);
        if (index)
            free(sink);
    }
}

KEPT void touch_pages(long count)
{
    long page = sysconf(_SC_PAGESIZE);
    volatile char *memory =
        mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    LUACPI_BEGIN("pages");
    for (long index = 0; index < count; index++)
        memory[index * page] = 1;
    LUACPI_END("pages");
}

KEPT void nap(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

KEPT void memory(void)
{
    for (long turn = 1; turn <= 3; turn++) {
        LUACPI_BEGIN("blocks");
        allocate_blocks(turn * 2);
        LUACPI_END("blocks");
        sink = malloc(7);
        touch_pages(turn * 10);
    }
}

KEPT void naps(void)
{
    LUACPI_BEGIN("naps");
    for (long turn = 1; turn <= 3; turn++)
        nap(turn * 10);
    LUACPI_END("naps");
}

KEPT void *allocate_five(void *unused)
{
    allocate_blocks(5);
    return unused;
}

KEPT void in_thread(void *(*body)(void *))
{
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, body, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

KEPT void helper(void)
{
    in_thread(allocate_five); // the first thread has blocks of its own
    LUACPI_BEGIN("helped");
    in_thread(allocate_five);
    LUACPI_END("helped");
}

#define BURN(name)                                                                                 \
    KEPT void name(long turns)                                                                     \
    {                                                                                              \
        for (long value = 3; turns > 0; turns--)                                                   \
            __asm__ volatile("" : "=r"(value) : "0"(value * value));                               \
    }
BURN(burn_shared)
BURN(burn_outside)

KEPT void burn_by_tail_call(long turns)
{
    burn_shared(turns);
}

// A quarter of burn_shared's work is inside.
KEPT void *burn(void *unused)
{
    for (long turn = 0; turn < 200; turn++) {
        LUACPI_BEGIN("burning");
        burn_by_tail_call(size);
        LUACPI_END("burning");
        burn_shared(3 * size);
        burn_outside(size);
    }
    return unused;
}

KEPT void *burn_inside(void *unused)
{
    burn_shared(200 * size);
    return unused;
}

KEPT void burning(void)
{
    burn(NULL);
}

KEPT void delegating(void)
{
    LUACPI_BEGIN("delegated");
    in_thread(burn_inside);
    LUACPI_END("delegated");
    burn_outside(200 * size);
}

KEPT long fibonacci(long number)
{
    volatile long first = number < 2 ? number : fibonacci(number - 1);
    volatile long second = number < 2 ? 0 : fibonacci(number - 2);
    return first + second;
}

KEPT void hot(void)
{
    for (long turn = 0; turn < size; turn++)
        allocate_blocks(turn % 3 + 1);
    for (int turn = 0; turn < 3; turn++)
        EXPECT(fibonacci(24) == 46368);
}

// The counted run is the first, and the file shows later ones that they are not.
KEPT void fickle(void)
{
    bool later = access("was-run", F_OK) == 0;
    fclose(fopen("was-run", "w"));
    for (int turn = 0; turn < (later ? 3 : 2); turn++)
        nap(1);
}

int main(int count, char **arguments)
{
    static const struct scene scenes[] = {
        {"memory", memory},         {"naps", naps}, {"helper", helper}, {"burning", burning},
        {"delegating", delegating}, {"hot", hot},   {"fickle", fickle}, {0}};
    return play(scenes, count, arguments);
}
