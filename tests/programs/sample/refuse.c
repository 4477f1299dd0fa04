// refuse SYSCALL[,SYSCALL]... ERRNO -- COMMAND...
// Runs a command in which those calls fail, as they do under a container's seccomp profile.
// Calls and the error go by name or by number.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FAILED = 125, CALL_LIMIT = 64 };

#define CALL(name)                                                                                 \
    {                                                                                              \
#name, SYS_##name                                                                          \
    }
#define ERROR(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }
static const struct {
    const char *name;
    unsigned number;
} names[] = {
    CALL(perf_event_open), CALL(personality),       CALL(ptrace),  CALL(process_vm_readv),
    CALL(memfd_create),    CALL(process_vm_writev), CALL(shmget),  CALL(pidfd_open),
    CALL(pidfd_getfd),     CALL(sched_setaffinity), CALL(clone3),  CALL(seccomp),
    ERROR(EPERM),          ERROR(EACCES),           ERROR(ENOSYS), ERROR(EINVAL),
};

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

int main(int argc, char **argv)
{
    if (argc < 5 || strcmp(argv[3], "--") != 0) {
        fputs("usage: refuse SYSCALL[,SYSCALL]... ERRNO -- COMMAND...\n", stderr);
        return FAILED;
    }
    struct sock_filter filter[2 * CALL_LIMIT + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short length = 1;
    for (char *call = strtok(argv[1], ","); call && length < 2 * CALL_LIMIT;
         call = strtok(NULL, ",")) {
        filter[length++] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(call), 0, 1);
        filter[length++] =
            (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | number_of(argv[2]));
    }
    filter[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){length, filter}) == 0)
        execvp(argv[4], argv + 4);
    perror("refuse");
    return FAILED;
}
