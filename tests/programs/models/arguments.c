// One call of each function, with arguments that lie wherever the calling convention can put them.
#include <stdbool.h>
#include <stdlib.h>

#include "subject.h"

// Makes a value matter, so that no compiler drops it.
#define USE(value) (*(volatile double *)&sink = (double)(value))
#define ANY(value) ((__typeof__(value))(one * (value)))

enum colour { RED = -1, GREEN = 5 };
struct pair {
    int low;
    float ratio;
    double scale;
};
struct floats {
    float x, y, z;
};
struct large {
    long first;
    char name[12];
    int counts[3];
};
struct bits {
    unsigned low : 3;
    int signed_field : 7;
    bool set : 1;
    union {
        short as_short;
    };
};
struct node {
    int value;
    struct node *next;
};
struct range {
    const int *begin, *end;
};

static double sink;
static volatile int one = 1;
long budget = 77;

SUBJECT void scalars(signed char a, unsigned short b, bool c, enum colour d, float e, double f,
                     unsigned long g, enum colour unnamed)
{
    USE(a + b + c + d + e + f + g + unnamed);
}

SUBJECT void spilled(long a, long b, long c, long d, long e, long f, long g, struct pair h, int i,
                     long double j, __int128 k, char l)
{
    USE(a + b + c + d + e + f + g + h.low + h.ratio + h.scale + i + j + k + l);
    if (a + g + h.low + i + k + l != 1 + 7 + 8 + 9 + 11 + 12 || j != 10.5)
        abort();
}

SUBJECT struct large small_structs(struct pair p, struct floats f, struct bits b, int last)
{
    USE(p.low + p.ratio + p.scale + f.x + f.y + f.z + b.low + b.signed_field + b.set + b.as_short);
    return (struct large){.first = last};
}

SUBJECT void large_struct(struct large l, int last)
{
    USE(l.first + l.name[0] + l.counts[one] + last);
}

SUBJECT void pointers(const struct node *null, const struct node *wild, const char *wild_text,
                      const struct node *cycle, const struct node *chain, int **twice)
{
    READ_EVERYTHING();
    USE(!null + !wild + !wild_text + cycle->value + chain->value + **twice);
}

SUBJECT void arrays(const short *items, size_t count, const struct range *r, const double *first,
                    const double *last)
{
    READ_EVERYTHING();
    USE(items[count - 1] + *r->begin + (last - first) + *first + last[-1]);
}

// A compiler may drop the first parameter, and move the others.
static SUBJECT void specialised(int unused, int fixed, int n)
{
    (void)unused;
    USE(fixed * n);
}

int main(void)
{
    scalars(ANY(-3), ANY(65535), one, ANY(-1), ANY(1.5F), ANY(-2.25), ANY(1UL << 40), ANY(9));
    spilled(1, 2, 3, 4, 5, 6, 7, (struct pair){8, 0.5F, 0.25}, 9, 10.5, 11, 12);
    struct large result = small_structs((struct pair){1, 2.5F, 3.5}, (struct floats){4, 5, 6},
                                        (struct bits){5, -20, true, {-7}}, 8);
    large_struct((struct large){result.first, "hello", {1, 2, 4}}, 9);
    struct node ring[2] = {{1, &ring[1]}, {2, &ring[0]}};
    struct node chain[5] = {{1, &chain[1]}, {2, &chain[2]}, {3, &chain[3]}, {4, &chain[4]}, {5, 0}};
    int numbers[] = {10, 20, 30}, *number = numbers;
    pointers(NULL, (void *)0xdead0000beef0, (void *)8, ring, chain, &number);
    double reals[] = {0.5, 1.25};
    arrays((short[]){1, -2, 40}, 3, &(struct range){numbers, numbers + 3}, reals, reals + 2);
    specialised(one, 6, ANY(42));
}
