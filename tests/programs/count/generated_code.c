// Code is rewritten in every way that a JIT does it. The test expects 3 instructions per tick.
#include "hazard.h"
#include "machine.h"

enum { READ_WRITE = PROT_READ | PROT_WRITE, READ_EXECUTE = PROT_READ | PROT_EXEC };
static size_t size;

static char *map(void *address, int protection, int flags, int file)
{
    char *memory = mmap(address, size, protection, flags | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
    EXPECT(memory != MAP_FAILED);
    return memory;
}

static void expect_result(char *code, int value)
{
    __builtin___clear_cache(code, code + 64);
    for (int round = 0; round < 2; round++) {
        EXPECT(((int (*)(int))code)(value) == value);
        tick();
    }
}

int main(int count, char **arguments)
{
    size = getpagesize();
    int file = memfd_create("code", 0);
    EXPECT(ftruncate(file, size) == 0);
    char *writable = map(NULL, READ_WRITE | PROT_EXEC, MAP_PRIVATE, -1);
    char *flipped = map(NULL, READ_WRITE, MAP_PRIVATE, -1);
    char *replaced = map(NULL, READ_WRITE, MAP_PRIVATE, -1);
    char *write_view = map(NULL, READ_WRITE, MAP_SHARED, file);
    char *run_view = map(NULL, READ_EXECUTE, MAP_SHARED, file);
    write_self_changing_function(writable + 128);

    for (long round = 0; round < (scale(count, arguments) > 1 ? 300 : 4); round++) {
        int value = round % 3 ? (int)round % 200 : 7; // some versions come back
        write_function(writable, value);
        expect_result(writable, value);
        expect_result(writable + 128, value);

        write_function(write_view, value);
        expect_result(run_view, value);

        mprotect(flipped, size, READ_WRITE);
        write_function(flipped, value);
        mprotect(flipped, size, READ_EXECUTE);
        expect_result(flipped, value);

        write_function(map(replaced, READ_WRITE, MAP_PRIVATE | MAP_FIXED, -1), value);
        mprotect(replaced, size, READ_EXECUTE);
        expect_result(replaced, value);
    }
    return report_ticks(0);
}
