// chains ITERATIONS: two loops whose CPI is the latency of an addition and of a multiplication.
// An iteration is 128 of them.
#include <stdlib.h>

#include "spin.h"

FUNCTION void add_chain(uint64_t iterations)
{
    spin(iterations * ADDS_PER_ROUND);
}

FUNCTION void multiply_chain(uint64_t iterations)
{
    uint64_t product = iterations | 1;
    for (; iterations; iterations--) {
        TIMES_64(product *= product; HIDE(product); product *= product; HIDE(product);)
    }
}

int main(int argc, char **argv)
{
    uint64_t iterations = argc > 1 ? strtoull(argv[1], NULL, 10) : 5000000;
    add_chain(iterations);
    multiply_chain(iterations);
    return 0;
}
