#include "cli/effects_network.h"

#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "base/text.h"

enum { DNS_PORT = 53, INODE_COLUMN = 9, LINE_SIZE = 512 };

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in version4;
        struct sockaddr_in6 version6;
        struct sockaddr_un local;
        char room[sizeof(struct sockaddr_un) + 1]; // a name that fills `local` still ends in NUL
    };
    socklen_t size;
};

static struct address read_address(struct thread *thread, remote_address from, socklen_t size)
{
    struct address address;
    memset(&address, 0, sizeof address);
    if (from)
        address.size = thread_read(thread, from, address.room, MIN(size, sizeof address.local));
    return address;
}

static union map_value *own_name(struct network_watch *watch, const struct address *address)
{
    const char *name = address->local.sun_path;
    return map_slot(&watch->own_names, hash_bytes(name + 1, strlen(name + 1)), name[0]);
}

static void see_own_socket(struct network_watch *watch, const struct thread *thread, int socket)
{
    char *path = format_text("/proc/%d/fd/%d", thread->tid, socket);
    struct stat status;
    if (stat(path, &status) == 0)
        map_slot(&watch->own_sockets, status.st_ino, 0)->number = true;
    free(path);
}

// The C library asks these about users and hosts, which changes nothing.
static bool is_name_service(const char *path)
{
    static const char *const folders[] = {"/run/nscd/", "/run/systemd/userdb/",
                                          "/run/systemd/resolve/", "/var/lib/sss/pipes/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    return false;
}

static char *judge_unix(struct network_watch *watch, const struct thread *thread,
                        const struct address *address)
{
    const char *name = address->local.sun_path;
    if (own_name(watch, address)->number || is_name_service(name))
        return NULL;
    if (!name[0])
        return format_text("contacted the service at @%s", name + 1);
    char *path = format_text("/proc/%d/%s/%s", thread->tid, name[0] == '/' ? "root" : "cwd", name);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    free(path);
    return exists ? format_text("contacted the service at %s", name) : NULL;
}

// The inode of the socket on a line of /proc/net/tcp or the like, if it awaits callers on `port`.
static uint64_t listener_on_line(char *line, unsigned port)
{
    char *columns[INODE_COLUMN + 1], *rest;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (!(columns[i] = strtok_r(i ? NULL : line, " ", &rest)))
            return 0;
    const char *local = strchr(columns[1], ':'), *remote = strchr(columns[2], ':');
    bool listens = local && remote && strtoul(local + 1, NULL, 16) == port &&
                   strtoul(remote + 1, NULL, 16) == 0;
    return listens ? strtoull(columns[INODE_COLUMN], NULL, 10) : 0;
}

// Whether something other than the program may be listening on a port of this machine.
static bool stranger_listens(struct network_watch *watch, const struct thread *thread,
                             unsigned port)
{
    static const char *const tables[] = {"tcp", "tcp6", "udp", "udp6"};
    if (map_get(&watch->harmless, port, 0).number)
        return false;
    bool own = false, stranger = false;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        char *path = format_text("/proc/%d/net/%s", thread->tid, tables[i]), line[LINE_SIZE];
        FILE *table = fopen(path, "re");
        stranger |= !table && i == 0; // IPv6 may be absent, but without this one we cannot tell
        while (table && fgets(line, sizeof line, table)) {
            uint64_t inode = listener_on_line(line, port);
            if (inode)
                *(map_get(&watch->own_sockets, inode, 0).number ? &own : &stranger) = true;
        }
        if (table)
            fclose(table);
        free(path);
    }
    map_slot(&watch->harmless, port, 0)->number = own && !stranger;
    return stranger;
}

static bool is_this_machine(const char *host)
{
    return starts_with(host, "127.") || !strcmp(host, "::1") || !strcmp(host, "::ffff:127.0.0.1") ||
           !strcmp(host, "0.0.0.0") || !strcmp(host, "::");
}

static char *judge_internet(struct network_watch *watch, const struct thread *thread,
                            const struct address *address)
{
    unsigned port = ntohs(address->version4.sin_port); // both versions keep it in the same place
    char host[NI_MAXHOST];
    if (port == DNS_PORT || port == 0 ||
        getnameinfo(&address->any, address->size, host, sizeof host, NULL, 0, NI_NUMERICHOST) != 0)
        return NULL;
    if (is_this_machine(host) && !stranger_listens(watch, thread, port))
        return NULL;
    return format_text("contacted %s port %u", host, port);
}

static void see_destination(struct network_watch *watch, struct thread *thread, remote_address from,
                            socklen_t size)
{
    if (watch->effect)
        return;
    struct address address = read_address(thread, from, size);
    if (address.any.sa_family == AF_UNIX)
        watch->effect = judge_unix(watch, thread, &address);
    else if (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6)
        watch->effect = judge_internet(watch, thread, &address);
}

static void see_messages(struct network_watch *watch, struct thread *thread, remote_address from,
                         unsigned count)
{
    struct msghdr message;
    for (size_t i = 0; i < MIN(count, UIO_MAXIOV); i++)
        if (thread_read(thread, from + i * sizeof(struct mmsghdr), &message, sizeof message) ==
            sizeof message)
            see_destination(watch, thread, (remote_address)message.msg_name, message.msg_namelen);
}

bool network_see_call(struct network_watch *watch, struct thread *thread,
                      const struct syscall *call)
{
    const uint64_t *given = call->arguments;
    struct address bound;
    switch (call->number) {
    case SYS_bind:
        bound = read_address(thread, given[1], given[2]);
        if (bound.any.sa_family == AF_UNIX)
            own_name(watch, &bound)->number = true;
        see_own_socket(watch, thread, (int)given[0]);
        return true;
    case SYS_listen:
        see_own_socket(watch, thread, (int)given[0]);
        return true;
    case SYS_connect:
        see_destination(watch, thread, given[1], given[2]);
        return true;
    case SYS_sendto:
        see_destination(watch, thread, given[4], given[5]);
        return true;
    case SYS_sendmsg:
    case SYS_sendmmsg:
        see_messages(watch, thread, given[1], call->number == SYS_sendmsg ? 1 : given[2]);
        return true;
    default:
        return false;
    }
}

char *network_finish(struct network_watch *watch)
{
    map_free(&watch->own_sockets);
    map_free(&watch->own_names);
    map_free(&watch->harmless);
    return watch->effect;
}
