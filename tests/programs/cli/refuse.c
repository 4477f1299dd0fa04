// refuse WHAT[,WHAT]... ERRNO -- COMMAND...
// Runs a command under the limits of a container. WHAT is a system call, which then fails with
// ERRNO, or one of the `limits` below. The status is 77 if this machine cannot impose them.
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CANNOT_IMPOSE = 77, FAILED = 125, NOBODY = 65534 };
enum { SET_MDWE = 65, MDWE_REFUSE_EXEC_GAIN = 1 }; // prctl, since Linux 6.3

// clang-format off
#define CALL(name) {#name, SYS_##name}
#define ERROR(name) {#name, name}
// clang-format on
static const struct {
    const char *name;
    unsigned number;
} names[] = {
    CALL(perf_event_open), CALL(personality),       CALL(ptrace),  CALL(process_vm_readv),
    CALL(memfd_create),    CALL(process_vm_writev), CALL(shmget),  CALL(pidfd_open),
    CALL(pidfd_getfd),     CALL(sched_setaffinity), CALL(clone3),  CALL(seccomp),
    ERROR(EPERM),          ERROR(EACCES),           ERROR(ENOSYS), ERROR(EINVAL),
};

static unsigned error_number;

static unsigned number_of(const char *word)
{
    for (size_t index = 0; index < sizeof names / sizeof *names; index++)
        if (strcmp(word, names[index].name) == 0)
            return names[index].number;
    char *end = NULL;
    unsigned number = strtoul(word, &end, 10);
    if (*end) {
        fprintf(stderr, "refuse: give '%s' by number, or add it to refuse.c\n", word);
        exit(FAILED);
    }
    return number;
}

static void require(bool done, const char *what)
{
    if (!done) {
        perror(what);
        exit(CANNOT_IMPOSE);
    }
}

// Holds if an argument has `value` in the bits of `mask`, and so always when zeroed.
struct condition {
    unsigned argument, mask, value;
};

static const struct condition always;

static struct condition has(unsigned argument, unsigned bits)
{
    return (struct condition){argument, bits, bits};
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define KEEP(mask) BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)

static void refuse(unsigned call, struct condition first, struct condition second)
{
    struct sock_filter filter[] = {
        LOAD(nr),
        SKIP_UNLESS(call, 7),
        LOAD(args[first.argument]),
        KEEP(first.mask),
        SKIP_UNLESS(first.value, 4),
        LOAD(args[second.argument]),
        KEEP(second.mask),
        SKIP_UNLESS(second.value, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error_number),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0,
            "seccomp");
}

// On older kernels, in the way that systemd does it there.
static void refuse_writable_code(void)
{
    if (prctl(SET_MDWE, MDWE_REFUSE_EXEC_GAIN, 0, 0, 0) == 0)
        return;
    refuse(SYS_mmap, has(2, PROT_WRITE | PROT_EXEC), always);
    refuse(SYS_mprotect, has(2, PROT_EXEC), always);
}

static void refuse_new_code(void)
{
    refuse(SYS_mmap, has(2, PROT_EXEC), has(3, MAP_ANONYMOUS));
    refuse(SYS_mmap, has(2, PROT_EXEC), has(3, MAP_SHARED));
    refuse(SYS_mprotect, has(2, PROT_EXEC), always);
    refuse(SYS_shmat, has(2, SHM_EXEC), always);
}

// A filter cannot tell /proc/PID/mem from other files, but few programs use pwrite on those.
static void refuse_code_writes(void)
{
    refuse(SYS_ptrace, (struct condition){0, UINT_MAX, PTRACE_POKETEXT}, always);
    refuse(SYS_ptrace, (struct condition){0, UINT_MAX, PTRACE_POKEDATA}, always);
    refuse(SYS_pwrite64, always, always);
}

// In a mount namespace of our own, all is read-only but /proc and the current folder.
static void refuse_file_writes(void)
{
    char here[PATH_MAX];
    struct mount_attr closed = {.attr_set = MOUNT_ATTR_RDONLY},
                      opened = {.attr_clr = MOUNT_ATTR_RDONLY};
    require(getcwd(here, sizeof here) && unshare(CLONE_NEWNS) == 0 &&
                mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                mount(here, here, NULL, MS_BIND, NULL) == 0 &&
                mount_setattr(AT_FDCWD, "/", AT_RECURSIVE, &closed, sizeof closed) == 0 &&
                mount_setattr(AT_FDCWD, "/proc", 0, &opened, sizeof opened) == 0 &&
                mount_setattr(AT_FDCWD, here, 0, &opened, sizeof opened) == 0 && chdir(here) == 0,
            "a read-only root");
}

static void refuse_privileges(void)
{
    require(getuid() != 0 ||
                (setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0),
            "an ordinary user");
}

static const struct {
    const char *name;
    void (*impose)(void);
} limits[] = {
    {"writable_code", refuse_writable_code}, {"new_code", refuse_new_code},
    {"code_writes", refuse_code_writes},     {"file_writes", refuse_file_writes},
    {"privileges", refuse_privileges},
};

static void impose(const char *name)
{
    for (size_t index = 0; index < sizeof limits / sizeof *limits; index++)
        if (strcmp(name, limits[index].name) == 0)
            return limits[index].impose();
    refuse(number_of(name), always, always);
}

int main(int argc, char **argv)
{
    if (argc < 5 || strcmp(argv[3], "--") != 0) {
        fputs("usage: refuse WHAT[,WHAT]... ERRNO -- COMMAND...\n", stderr);
        return FAILED;
    }
    error_number = number_of(argv[2]);
    for (char *name = strtok(argv[1], ","); name; name = strtok(NULL, ","))
        impose(name);
    execvp(argv[4], argv + 4);
    perror("refuse");
    return FAILED;
}
