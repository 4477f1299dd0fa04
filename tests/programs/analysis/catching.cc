// Loops in which every third call ends in an exception or a longjmp.
#include <csetjmp>

#define SEPARATE extern "C" __attribute__((noipa))

static std::jmp_buf escape;
static volatile int caught;

SEPARATE void may_throw(int round)
{
    if (round % 3 == 0)
        throw round;
}

SEPARATE void may_jump(int round)
{
    if (round % 3 == 0)
        std::longjmp(escape, 1);
}

SEPARATE void catches(int rounds)
{
    for (int round = 0; round < rounds; round++) {
        try {
            may_throw(round);
        } catch (int) {
            caught = caught + 1;
        }
    }
}

SEPARATE void jumps(int rounds)
{
    for (volatile int round = 0; round < rounds; round = round + 1) {
        if (setjmp(escape) == 0)
            may_jump(round);
        else
            caught = caught + 1;
    }
}

SEPARATE void jumps_without_loop()
{
    if (setjmp(escape) == 0)
        may_jump(0);
    else
        caught = caught + 1;
}

int main()
{
    catches(30);
    jumps(30);
    jumps_without_loop();
    return caught != 21;
}
