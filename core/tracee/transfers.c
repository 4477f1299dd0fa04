// Going on is right only where the call, left alone, would not have returned yet. A short read
// from a pipe, say, is complete, and asking for more could wait for ever.
#include "tracee/transfers.h"

#include <limits.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/text.h"

enum file_kind {
    FILE_OTHER = 1,
    FILE_PIPE = 2,
    FILE_STREAM_SOCKET = 4,
    FILE_ENDLESS = 8, // /dev/zero, /dev/urandom and their kin
    FILE_DEVICE = 16, // a terminal, mostly
    FILE_THAT_WAITS = FILE_PIPE | FILE_STREAM_SOCKET | FILE_ENDLESS | FILE_DEVICE,
    ANY_FILE = FILE_THAT_WAITS | FILE_OTHER,
};

enum layout {
    LAYOUT_BUFFER,  // descriptor, address, size
    LAYOUT_VECTOR,  // descriptor, iovecs, their number
    LAYOUT_MESSAGE, // descriptor, msghdr
    LAYOUT_RANDOM,  // address, size
    LAYOUT_COUNT,   // only a size; the kernel advances the offsets
};

struct transfer {
    long number;
    long piece_number; // the call that moves one piece
    enum layout layout;
    int files;    // the kinds of the first argument on which it would have gone on
    int position; // of the flags, or for LAYOUT_COUNT of the size; 0 if there are none
};

static const struct transfer transfers[] = {
    {SYS_read, SYS_read, LAYOUT_BUFFER, FILE_ENDLESS, 0},
    {SYS_pread64, SYS_read, LAYOUT_BUFFER, FILE_ENDLESS, 0},
    {SYS_readv, SYS_read, LAYOUT_VECTOR, FILE_ENDLESS, 0},
    {SYS_preadv, SYS_read, LAYOUT_VECTOR, FILE_ENDLESS, 0},
    {SYS_preadv2, SYS_read, LAYOUT_VECTOR, FILE_ENDLESS, 5},
    {SYS_write, SYS_write, LAYOUT_BUFFER, FILE_THAT_WAITS, 0},
    {SYS_pwrite64, SYS_write, LAYOUT_BUFFER, FILE_ENDLESS, 0},
    {SYS_writev, SYS_write, LAYOUT_VECTOR, FILE_THAT_WAITS, 0},
    {SYS_pwritev, SYS_write, LAYOUT_VECTOR, FILE_ENDLESS, 0},
    {SYS_pwritev2, SYS_write, LAYOUT_VECTOR, FILE_THAT_WAITS, 5},
    {SYS_sendto, SYS_sendto, LAYOUT_BUFFER, FILE_STREAM_SOCKET, 3},
    {SYS_sendmsg, SYS_sendto, LAYOUT_MESSAGE, FILE_STREAM_SOCKET, 2},
    {SYS_recvfrom, SYS_recvfrom, LAYOUT_BUFFER, FILE_STREAM_SOCKET, 3},
    {SYS_recvmsg, SYS_recvfrom, LAYOUT_MESSAGE, FILE_STREAM_SOCKET, 2},
    {SYS_getrandom, SYS_getrandom, LAYOUT_RANDOM, ANY_FILE, 0},
    {SYS_sendfile, SYS_sendfile, LAYOUT_COUNT, ANY_FILE & ~FILE_PIPE, 3},
    {SYS_copy_file_range, SYS_copy_file_range, LAYOUT_COUNT, ANY_FILE, 4},
};

static bool is_stream_socket(const char *path)
{
    // Before Linux 5.15 every Unix socket is just "UNIX", and has to pass for datagrams.
    static const char *const protocols[] = {"TCP", "MPTCP", "UNIX-STREAM"};
    char name[32] = "";
    getxattr(path, "system.sockprotoname", name, sizeof name - 1);
    for (size_t index = 0; index < COUNT_OF(protocols); index++)
        if (starts_with(name, protocols[index]))
            return true;
    return false;
}

static enum file_kind file_kind(const struct thread *thread, int descriptor, bool receiving)
{
    enum { LAST_ENDLESS_MINOR = 9 }; // /dev/kmsg, which has records, comes after
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", thread->tid, descriptor);
    struct stat status;
    if (stat(path, &status) != 0)
        return FILE_OTHER;
    if (S_ISFIFO(status.st_mode))
        return FILE_PIPE;
    // A datagram is never sent in part, so only a receiver has to ask.
    if (S_ISSOCK(status.st_mode))
        return !receiving || is_stream_socket(path) ? FILE_STREAM_SOCKET : FILE_OTHER;
    if (!S_ISCHR(status.st_mode))
        return FILE_OTHER;
    bool endless =
        major(status.st_rdev) == MEM_MAJOR && minor(status.st_rdev) <= LAST_ENDLESS_MINOR;
    return endless ? FILE_ENDLESS : FILE_DEVICE;
}

static bool flags_say_to_wait(const struct transfer *transfer, uint64_t flags)
{
    if (transfer->piece_number == SYS_recvfrom)
        return (flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK | MSG_OOB)) == MSG_WAITALL;
    if (transfer->piece_number == SYS_sendto)
        return !(flags & (MSG_DONTWAIT | MSG_ZEROCOPY));
    return !(flags & RWF_NOWAIT);
}

struct piece {
    remote_address address;
    uint64_t size;
};

static struct piece after(struct piece whole, uint64_t done)
{
    return (struct piece){whole.address + done, whole.size > done ? whole.size - done : 0};
}

static struct piece piece_of_vector(struct thread *thread, remote_address address, uint64_t count,
                                    uint64_t done)
{
    struct piece vector[IOV_MAX]; // laid out like struct iovec
    count =
        thread_read(thread, address, vector, MIN(count, IOV_MAX) * sizeof *vector) / sizeof *vector;
    for (size_t index = 0; index < count; done -= vector[index++].size)
        if (done < vector[index].size)
            return after(vector[index], done);
    return (struct piece){0};
}

static struct piece next_piece(struct thread *thread, const struct transfer *transfer,
                               const uint64_t *arguments, uint64_t done)
{
    struct msghdr message = {0};
    switch (transfer->layout) {
    case LAYOUT_BUFFER:
        return after((struct piece){arguments[1], arguments[2]}, done);
    case LAYOUT_VECTOR:
        return piece_of_vector(thread, arguments[1], (unsigned)arguments[2], done);
    case LAYOUT_MESSAGE:
        thread_read(thread, arguments[1], &message, sizeof message);
        if (transfer->piece_number == SYS_recvfrom && message.msg_controllen)
            return (struct piece){0}; // it ended at the ancillary data that it got
        return piece_of_vector(thread, (uintptr_t)message.msg_iov, message.msg_iovlen, done);
    case LAYOUT_RANDOM:
        return after((struct piece){arguments[0], arguments[1]}, done);
    default:
        return after((struct piece){0, arguments[transfer->position]}, done);
    }
}

static struct syscall call_for(const struct transfer *transfer, struct syscall call,
                               struct piece piece, uint64_t flags)
{
    if (transfer->layout == LAYOUT_COUNT) {
        call.arguments[transfer->position] = piece.size;
        return call;
    }
    if (transfer->layout == LAYOUT_RANDOM)
        return (struct syscall){call.number, {piece.address, piece.size, call.arguments[2]}};
    return (struct syscall){transfer->piece_number,
                            {call.arguments[0], piece.address, piece.size, flags}};
}

bool transfer_rest(struct thread *thread, struct syscall call, uint64_t done,
                   struct transfer_rest *rest)
{
    const struct transfer *transfer = transfers;
    while (transfer->number != call.number)
        if (++transfer == transfers + COUNT_OF(transfers))
            return false;
    bool has_flags = transfer->position && transfer->layout != LAYOUT_COUNT;
    uint64_t flags = has_flags ? call.arguments[transfer->position] : 0;
    uint64_t most = INT_MAX & -(uint64_t)getpagesize(); // that Linux moves in one call
    struct piece piece = next_piece(thread, transfer, call.arguments, done);
    if (!piece.size || done >= most || !flags_say_to_wait(transfer, flags))
        return false;
    enum file_kind kind =
        file_kind(thread, (int)call.arguments[0], transfer->piece_number == SYS_recvfrom);
    if (!(transfer->files & kind))
        return false;

    piece.size = MIN(piece.size, most - done);
    *rest = (struct transfer_rest){call_for(transfer, call, piece, flags), piece.size};
    // A socket raises no SIGPIPE in a call that has sent something.
    if (kind == FILE_STREAM_SOCKET && transfer->piece_number == SYS_write)
        rest->call = (struct syscall){SYS_sendto, {call.arguments[0], piece.address, piece.size}};
    if (rest->call.number == SYS_sendto)
        rest->call.arguments[3] = (rest->call.arguments[3] & ~MSG_FASTOPEN) | MSG_NOSIGNAL;
    return true;
}
