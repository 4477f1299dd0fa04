// jit [MANNER]: generates two functions, names them in perf-PID.map, and runs one three times as
// long as the other. They lie at other addresses, and in the other order, in every second run.
#include <fcntl.h>
#include <sys/stat.h>

#include "../count/hazard.h"

enum { ROOM = 256, ROUNDS = 20000000 };

// The code that is copied.
__attribute__((section("template"), noipa)) static unsigned long multiply(unsigned long rounds)
{
    unsigned long product = rounds | 1;
    for (; rounds; rounds--) {
        product *= product;
        __asm__("" : "+r"(product));
    }
    return product;
}

static unsigned long (*generate(char *to, FILE *map, const char *format,
                                const char *name))(unsigned long)
{
    extern char template_end[] __asm__("__stop_template");
    size_t size = template_end - (char *)multiply;
    memcpy(to, (void *)multiply, size);
    __builtin___clear_cache(to, to + size);
    fprintf(map, format, (unsigned long)to, size, name);
    return (unsigned long (*)(unsigned long))to;
}

int main(int count, char **arguments)
{
    const char *manner = count > 1 ? arguments[1] : "";
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    FILE *map = fopen(path, "a"), *list = fopen("maps", "a");
    EXPECT(map && list && fprintf(list, "%s\n", path) > 0 && fclose(list) == 0);
    const char *format = "%lx %zx %s\n";
    if (strcmp(manner, "untidy") == 0)
        format = "\nnonsense\n1 ffffffffffffffff huge\n10 0 empty\n0x%016lX  0x%zx\t%s\r\n";

    char *code =
        mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    size_t first = mkdir("turn", 0777) == 0 || rmdir("turn") != 0 ? 0 : ROOM;
    if (strcmp(manner, "reused") == 0)
        generate(code + first, map, format, "earlier");
    __auto_type light = generate(code + first, map, format, "JS:*light one.js:1");
    __auto_type heavy = generate(code + ROOM - first, map, format, "<heavy>");
    EXPECT(mprotect(code, getpagesize(), PROT_READ | PROT_EXEC) == 0 && fclose(map) == 0);
    if (strcmp(manner, "stale") == 0)
        EXPECT(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0) == 0);
    pid_t child = strcmp(manner, "forked") == 0 ? fork() : 0;
    if (child) {
        expect_success(child);
        return 0;
    }
    light(ROUNDS);
    heavy(3L * ROUNDS);
    return 0;
}
