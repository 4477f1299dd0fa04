// The memory of a stopped thread, by whichever means the machine permits.
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tracee/tracee.h"

// The open file is empty once the first thread has ended.
void thread_read_mappings(struct thread *thread, mapping_list *mappings)
{
    mappings_read_open(mappings, thread->space->maps);
    if (!mappings->count)
        mappings_read(mappings, thread->tid);
}

// ptrace moves aligned words. This is the part of one that a transfer covers.
struct word_part {
    remote_address address;
    size_t skip, size;
    long word;
};

static bool peek(struct thread *thread, remote_address at, size_t left, struct word_part *part)
{
    part->skip = at % sizeof part->word;
    part->address = at - part->skip;
    part->size = sizeof part->word - part->skip < left ? sizeof part->word - part->skip : left;
    errno = 0;
    part->word = ptrace(PTRACE_PEEKTEXT, thread->tid, part->address, 0);
    return errno == 0;
}

size_t thread_read(struct thread *thread, remote_address from, void *to, size_t size)
{
    ssize_t whole = pread(thread->space->memory, to, size, (off_t)from);
    if (whole > 0)
        return whole;
    size_t done = 0;
    for (struct word_part part; done < size && peek(thread, from + done, size - done, &part);
         done += part.size)
        memcpy((char *)to + done, (char *)&part.word + part.skip, part.size);
    return done;
}

static bool write_where_writable(struct thread *thread, remote_address to, const void *from,
                                 size_t size)
{
    struct iovec here = {(void *)from, size}, there = {(void *)to, size};
    return process_vm_writev(thread->tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

bool thread_write(struct thread *thread, remote_address to, const void *from, size_t size)
{
    if (pwrite(thread->space->memory, from, size, (off_t)to) == (ssize_t)size ||
        write_where_writable(thread, to, from, size))
        return true;
    struct word_part part;
    for (size_t done = 0; done < size; done += part.size) {
        if (!peek(thread, to + done, size - done, &part))
            return false;
        memcpy((char *)&part.word + part.skip, (const char *)from + done, part.size);
        if (ptrace(PTRACE_POKETEXT, thread->tid, part.address, part.word) < 0)
            return false;
    }
    return true;
}

bool thread_can_write_code(struct thread *thread)
{
    uint8_t code[BREAKPOINT_LENGTH];
    remote_address pc = registers_pc(thread_registers(thread));
    return thread_read(thread, pc, code, sizeof code) &&
           thread_write(thread, pc, code, sizeof code);
}

// The process_vm calls respect protections, but they may be refused and they grow no stack.
static bool not_forbidden(struct thread *thread, remote_address address, int access)
{
    mapping_list mappings = {0};
    thread_read_mappings(thread, &mappings);
    const struct mapping *mapping = mappings_find(&mappings, address);
    bool permitted = !mapping || mapping->protection & access;
    mappings_free(&mappings);
    return permitted;
}

bool thread_load(struct thread *thread, remote_address from, void *to, size_t size)
{
    struct iovec here = {to, size}, there = {(void *)from, size};
    return process_vm_readv(thread->tid, &here, 1, &there, 1, 0) == (ssize_t)size ||
           (not_forbidden(thread, from, PROT_READ) && thread_read(thread, from, to, size) == size);
}

bool thread_store(struct thread *thread, remote_address to, const void *from, size_t size)
{
    return write_where_writable(thread, to, from, size) ||
           (not_forbidden(thread, to, PROT_WRITE) && thread_write(thread, to, from, size));
}

char *thread_read_string(struct thread *thread, remote_address from)
{
    enum { USUAL_LENGTH = 256 };
    char text[PATH_MAX];
    size_t size = thread_read(thread, from, text, USUAL_LENGTH);
    if (!memchr(text, '\0', size))
        size = thread_read(thread, from, text, sizeof text);
    return memchr(text, '\0', size) ? format_text("%s", text) : NULL;
}
