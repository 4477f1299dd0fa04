// usage: probed SCENE. Calls functions for probes to watch, and fails unless they worked.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <string>
#include <sys/time.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define KEPT __attribute__((noinline, used))

static volatile long one = 1;
static std::jmp_buf landing;

KEPT static long twice(long value)
{
    return 2 * value * one;
}

KEPT static long descend(long depth)
{
    return depth ? descend(depth - 1) * one + one : 0;
}

namespace shapes
{
template <typename T> struct box {
    KEPT T area(T side) const
    {
        return side * side * one;
    }
    KEPT T operator()(T side) const
    {
        return side + one;
    }
};
} // namespace shapes

KEPT static long escape(long how)
{
    if (how == one)
        throw how;
    if (how == 2)
        std::longjmp(landing, 1);
    return how;
}

static bool doubles(long count)
{
    long sum = 0;
    for (long index = 0; index < count; index++)
        sum += twice(index);
    return sum == count * (count - 1);
}

static bool threads()
{
    std::vector<std::thread> all;
    for (int index = 0; index < 4; index++)
        all.emplace_back([] {
            sigset_t mask;
            sigfillset(&mask);
            pthread_sigmask(SIG_BLOCK, &mask, nullptr);
            if (!doubles(100) || pthread_sigmask(SIG_BLOCK, nullptr, &mask) ||
                !sigismember(&mask, SIGTRAP))
                std::abort();
        });
    for (auto &thread : all)
        thread.join();
    return true;
}

static bool escapes(long kinds)
{
    static volatile long round, landed;
    for (round = 0; round < 3 * kinds; round = round + 1) {
        try {
            if (setjmp(landing) || escape(round % kinds))
                landed = landed + 1;
        } catch (long) {
            landed = landed + 1;
        }
        twice(one);
    }
    return landed == 3 * (kinds - 1);
}

static bool children(const char *self)
{
    int status = 0;
    for (int execs = 0; execs < 2 && !status; execs++) {
        if (fork() == 0)
            _exit(execs ? execl(self, self, "plain", nullptr) : !doubles(10));
        wait(&status);
    }
    return !status && doubles(10);
}

static bool ticking()
{
    std::signal(SIGALRM, [](int) {});
    for (long index = 0; index < 200; index++) {
        itimerval soon = {{0, 0}, {0, 1 + index}};
        if (setitimer(ITIMER_REAL, &soon, nullptr) || twice(index) != 2 * index)
            return false;
    }
    return true;
}

static bool libraries()
{
    // The linker warns of dlopen in a static program.
    auto open_library = (decltype(dlopen) *)dlsym(RTLD_DEFAULT, "dlopen");
    for (int round = 0; round < 2; round++) {
        void *library = open_library("libz.so.1", RTLD_NOW);
        if (!library || !((const char *(*)())dlsym(library, "zlibVersion"))() || dlclose(library))
            return false;
    }
    return true;
}

int main(int, char **argv)
{
    std::string scene = argv[1];
    bool worked = scene == "plain"       ? doubles(10)
                  : scene == "recursion" ? descend(20 * one) == 20
                  : scene == "threads"   ? threads()
                  : scene == "escapes"   ? escapes(3)
                  : scene == "throws"    ? escapes(2)
                  : scene == "children"  ? children(argv[0])
                  : scene == "ticking"   ? ticking()
                  : scene == "libraries" ? libraries()
                  : scene == "indirect"  ? memrchr(argv[1], 'd', 4 * one) == argv[1] + 2
                                        : shapes::box<int>().area(3) + shapes::box<long>().area(2) +
                                                  shapes::box<int>()(1) ==
                                              15;
    return !worked;
}
