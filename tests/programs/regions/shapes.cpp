// C++ regions: overloads in a namespace, and passes that exceptions leave.
#include <cstdio>

#include "known.h"
#include "luacpi.h"

#define KEPT __attribute__((noinline, noipa))

namespace shapes
{
KEPT void measure(int)
{
    LOOP(3);
}

KEPT void measure(double)
{
    LOOP(5);
}
} // namespace shapes

KEPT static void fail_if(bool fails)
{
    LUACPI_BEGIN("risky");
    if (fails)
        throw 1;
    LUACPI_END("risky");
}

KEPT static void relay(bool fails)
{
    volatile char room[2000];
    room[0] = 0;
    fail_if(fails);
    room[1] = room[0];
}

static int *volatile kept;

KEPT static void afterwards()
{
    kept = new int[1000];
    LOOP(9);
}

int main()
{
    int caught = 0;
    for (int turn = 0; turn < 3; turn++) {
        try {
            relay(turn == 1);
        } catch (int) {
            caught++;
        }
        afterwards();
    }
    shapes::measure(1);
    shapes::measure(1.0);
    std::printf("%d\n", caught);
}
