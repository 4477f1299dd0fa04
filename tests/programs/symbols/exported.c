// Known calls and loops, for the exports. `shared` is reached from both loops of `nest`.
#ifndef ROUNDS
#define ROUNDS 10
#endif
#define KEPT __attribute__((noinline, used))

static volatile long sink;
static volatile int rounds = ROUNDS, steps = 100, spins = SPINS;

static inline __attribute__((always_inline)) void bump(void)
{
    sink = sink * 3 + 1;
}

KEPT static void shared(void)
{
    sink++;
}

KEPT static void left(void)
{
    shared();
    sink++;
}

KEPT static void only_right(void)
{
    sink--;
}

KEPT static void right(void)
{
    shared();
    only_right();
    sink++;
}

KEPT static void nest(void)
{
    int round = 0;
    do {
        int step = 0;
        do
            left();
        while (++step < steps);
        right();
    } while (++round < rounds);
}

KEPT static void recurse(int depth)
{
    if (depth)
        recurse(depth - 1);
    sink++;
}

KEPT static void spin(void)
{
    for (int left_over = spins; left_over; left_over--)
        bump();
}

int main(void)
{
    nest();
    recurse(steps);
    spin();
    return 0;
}
