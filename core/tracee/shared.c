// Each zone is a sparse shared object, of which the program first maps a single page. mremap with
// an old size of 0 maps any amount from that page on. So later pieces need no descriptor, and no
// right that the program might have given up.
#include "tracee/shared.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/proc_file.h"

#define CODE_ZONE_SIZE (UINT64_C(1) << 36)
#define DATA_ZONE_SIZE (UINT64_C(1) << 42)
enum { HIGHEST_ERRNO = 4095 };

static bool failed(long result)
{
    return result < 0 && result >= -HIGHEST_ERRNO;
}

#define INJECT(thread, number, ...) thread_inject(thread, (struct syscall){number, {__VA_ARGS__}})

// The top of the stack lends a byte for the name, which is empty.
static long create_memory_file(struct thread *thread)
{
    remote_address name = registers_sp(thread_registers(thread));
    char saved, empty = '\0';
    if (thread_read(thread, name, &saved, 1) != 1 || !thread_write(thread, name, &empty, 1))
        return -1;
    long descriptor = INJECT(thread, SYS_memfd_create, name, MFD_CLOEXEC);
    thread_write(thread, name, &saved, 1);
    return descriptor;
}

static bool anchor_in_file(struct zone *zone, struct thread *thread, int ours, long theirs,
                           uint64_t offset, int protection)
{
    size_t page = getpagesize();
    long remote = INJECT(thread, SYS_mmap, 0, page, protection, MAP_SHARED, theirs, offset);
    if (failed(remote))
        return false;
    zone->remote = remote;
    zone->local = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, ours, (off_t)offset);
    return zone->local != MAP_FAILED;
}

static bool open_by_memory_file(struct shared *shared, struct thread *thread)
{
    struct rlimit file_size;
    getrlimit(RLIMIT_FSIZE, &file_size);
    long theirs = file_size.rlim_cur == RLIM_INFINITY ? create_memory_file(thread) : -1;
    if (theirs < 0)
        return false;
    int ours = proc_open(O_RDWR, "/proc/%d/fd/%ld", thread->tid, theirs);
    bool opened =
        ours >= 0 && ftruncate(ours, CODE_ZONE_SIZE + DATA_ZONE_SIZE) == 0 &&
        anchor_in_file(&shared->code, thread, ours, theirs, 0, PROT_READ | PROT_EXEC) &&
        anchor_in_file(&shared->data, thread, ours, theirs, CODE_ZONE_SIZE, PROT_READ | PROT_WRITE);
    if (ours >= 0)
        close(ours);
    INJECT(thread, SYS_close, theirs);
    return opened;
}

static bool anchor_in_segment(struct zone *zone, struct thread *thread, int flags)
{
    int segment = shmget(IPC_PRIVATE, zone->left, S_IRWXU | SHM_NORESERVE);
    if (segment < 0)
        return false;
    zone->local = shmat(segment, NULL, 0);
    shmctl(segment, IPC_RMID, NULL); // it lasts while it is mapped
    if (zone->local == MAP_FAILED)
        return false;
    size_t page = getpagesize();
    munmap(zone->local + page, zone->left - page);
    long remote = INJECT(thread, SYS_shmat, segment, 0, flags);
    zone->remote = remote;
    return !failed(remote) && INJECT(thread, SYS_munmap, remote + page, zone->left - page) == 0;
}

const char *shared_open(struct shared *shared, struct thread *thread)
{
    *shared = (struct shared){.code.left = CODE_ZONE_SIZE, .data.left = DATA_ZONE_SIZE};
    if (!open_by_memory_file(shared, thread) &&
        !(anchor_in_segment(&shared->code, thread, SHM_RDONLY | SHM_EXEC) &&
          anchor_in_segment(&shared->data, thread, 0)))
        return "shared executable memory";
    const struct zone *zones[] = {&shared->code, &shared->data};
    for (size_t index = 0; index < COUNT_OF(zones); index++) {
        VEC_PUSH(&shared->pieces, (struct piece){zones[index]->local, 0, 0});
        if (INJECT(thread, SYS_madvise, zones[index]->remote, getpagesize(), MADV_DONTFORK) != 0)
            return "madvise";
    }
    return NULL;
}

void shared_close(struct shared *shared)
{
    VEC_EACH (piece, &shared->pieces)
        munmap(piece->local, piece->size + getpagesize());
    VEC_FREE(&shared->pieces);
}

// mremap would replace whatever is at a fixed address, so the room is claimed first.
static bool claim(struct thread *thread, remote_address address, size_t size)
{
    long claimed = INJECT(thread, SYS_mmap, address, size, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!failed(claimed) && (remote_address)claimed != address)
        INJECT(thread, SYS_munmap, claimed, size);
    return (remote_address)claimed == address;
}

// Some instruction caches are indexed by virtual address. Flushing our view of code reaches the
// program's only if the low bits of the two addresses agree.
static uint8_t *map_locally(const struct zone *zone, size_t size, remote_address remote)
{
    enum { CACHE_WAY = 1 << 16 };
    uint8_t *room = mmap(NULL, size + CACHE_WAY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return room;
    size_t skip = (remote - (uintptr_t)room) % CACHE_WAY;
    munmap(room, skip);
    munmap(room + skip + size, CACHE_WAY - skip);
    return mremap(zone->local, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, room + skip);
}

struct piece shared_map(struct shared *shared, struct zone *zone, struct thread *thread,
                        size_t size, remote_address address)
{
    size_t page = getpagesize();
    size = (size + page - 1) / page * page;
    size_t mapped = size + page; // the extra page is the zone's next
    if (mapped > zone->left || (address != ANYWHERE && !claim(thread, address, mapped)))
        return (struct piece){0};
    int flags = MREMAP_MAYMOVE | (address != ANYWHERE ? MREMAP_FIXED : 0);
    long remote = INJECT(thread, SYS_mremap, zone->remote, 0, mapped, flags, address);
    uint8_t *local = failed(remote) ? MAP_FAILED : map_locally(zone, mapped, remote);
    if (local == MAP_FAILED)
        return (struct piece){0};
    *zone = (struct zone){local + size, remote + size, zone->left - size};
    VEC_PUSH(&shared->pieces, (struct piece){local, remote, size});
    return VEC_LAST(&shared->pieces);
}
