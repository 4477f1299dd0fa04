// usage: newing [failing]. With OWN_OPERATORS, new and delete do without malloc.
#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

#define KEPT __attribute__((noinline))

static void *volatile last;

#ifdef OWN_OPERATORS
KEPT void *operator new(std::size_t size)
{
    alignas(16) static char arena[1 << 16];
    static std::size_t taken;
    while (size > sizeof arena - taken)
        std::get_new_handler() ? std::get_new_handler()() : throw std::bad_alloc();
    taken += (size + 15) / 16 * 16;
    return last = arena + taken - (size + 15) / 16 * 16;
}

KEPT void operator delete(void *block) noexcept
{
    last = block;
}

KEPT void operator delete(void *block, std::size_t) noexcept
{
    last = block;
}
#endif

template <typename T> static T *used(T *block)
{
    last = block;
    return block;
}

struct alignas(256) page {
    char bytes[512];
};

KEPT static void every_form()
{
    delete used(new long);
    delete[] used(new char[30]);
    delete used(new (std::nothrow) int);
    delete used(new page);
    used(new short[6]);
}

KEPT static void fill_vector()
{
    std::vector<int> numbers(250);
    used(numbers.data());
}

static bool survives_failure()
{
    static volatile std::size_t too_much = SIZE_MAX / 4;
    static char *reserve = used(new char[900]);
    std::set_new_handler([] {
        delete[] reserve;
        std::set_new_handler(nullptr);
    });
    try {
        used(new char[too_much]);
    } catch (const std::bad_alloc &) {
        return !used(new (std::nothrow) char[too_much]);
    }
    return false;
}

int main(int argc, char **)
{
    if (argc > 1 && !survives_failure())
        return 1;
    every_form();
    fill_vector();
    return 0;
}
