// Recursion by way of the part of a function that GCC moves out as cold.
static volatile int sink;

__attribute__((noipa)) static void descend(int depth);

__attribute__((noipa, cold)) static void seldom(int depth)
{
    descend(depth - 1);
    for (int round = 0; round < 100; round++)
        sink++;
}

static void descend(int depth)
{
    if (depth > 0)
        seldom(depth);
    for (int round = 0; round < 10; round++)
        sink += depth;
}

int main(void)
{
    descend(5);
    return 0;
}
