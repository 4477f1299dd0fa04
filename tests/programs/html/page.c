// What the tests of index.html look at. They find lines by the words in their comments.
#include <stdlib.h>

enum { ROWS = 20, COLUMNS = 500 };

static volatile unsigned sink = 1;

static inline __attribute__((always_inline)) void stir(unsigned value)
{
    sink = sink ^ value; // inlined
}

__attribute__((noinline)) void leaf(unsigned value)
{
    sink = sink + value; // </script><img src=y> stays text
}

__attribute__((noinline)) void nest(int rows, int columns)
{
    for (int row = 0; row < rows; row++) {
        leaf(row); // call
        for (int column = 0; column < columns; column++)
            stir(column); // inner
    }
}

__attribute__((noinline)) void divide(long spins)
{
    unsigned long value = sink, divisor = sink | 3;
    while (spins--)
        value = ~value / divisor; // hottest
    sink = value;
}

// The tests give these other names.
__attribute__((noinline, optimize("no-reorder-blocks"))) void markup(void)
{
    if (sink == 12345)
        sink = sink * 7; // never runs
    leaf(1);
    sink = 2;
}

__attribute__((noinline)) static void twin(void)
{
    sink = 3; // twin
}

int main(int count, char **arguments)
{
    nest(count > 0 ? ROWS : 0, count > 0 ? COLUMNS : 0);
    divide(count > 1 ? strtol(arguments[1], NULL, 10) : 1);
    markup();
    twin();
    return 0;
}
