// Names that need demangling, and inlining within a template and a lambda.
#include <new>

static volatile int sink;

namespace shapes
{
struct square {
    int side;
    __attribute__((always_inline)) void store(int extra) const
    {
        sink = side * side + extra;
    }
};

template <typename Number> __attribute__((noinline)) void draw(Number count, const char *)
{
    for (Number index = 0; index < count; index++)
        square{static_cast<int>(index)}.store(1);
}
} // namespace shapes

static int *volatile kept;

int main(int count, char **words)
{
    shapes::draw<long>(count, words[0]);
    void (*volatile call)(int) = [](int side) { shapes::square{side}.store(2); };
    call(count);
    kept = new int;
    return 0;
}
