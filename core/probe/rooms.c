// Where code of ours goes in the program.
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/probed.h"
#include "symbols/module.h"

enum { ROOM_SIZE = 1 << 18, ROOM_ALIGNMENT = 16, LOWEST_ADDRESS = 1 << 16, CONSTANTS_SIZE = 16 };

static bool is_near(remote_address address, remote_address near)
{
    return near == ANYWHERE || MAX(address, near) - MIN(address, near) < detour_reach;
}

// The top of the nearest gap below: the heap grows above the code.
static remote_address find_gap(struct thread *thread, remote_address near)
{
    mapping_list mappings = {0};
    thread_read_mappings(thread, &mappings);
    remote_address found = 0, free_from = LOWEST_ADDRESS;
    VEC_EACH (mapping, &mappings) {
        if (mapping->start >= free_from + ROOM_SIZE && mapping->start <= near)
            found = mapping->start - ROOM_SIZE;
        else if (mapping->start >= free_from + ROOM_SIZE && !is_near(found, near))
            found = free_from;
        free_from = mapping->end;
        if (free_from > near + detour_reach)
            break;
    }
    mappings_free(&mappings);
    return found;
}

static struct room *add_room(struct thread *thread, remote_address near)
{
    struct probed_space *space = space_of(thread);
    remote_address wanted = near == ANYWHERE ? 0 : find_gap(thread, near);
    if (space->lacks_rooms || !is_near(wanted, near))
        return NULL;
    long start = thread_inject(thread, (struct syscall){SYS_mmap,
                                                        {wanted, ROOM_SIZE, PROT_READ | PROT_EXEC,
                                                         MAP_PRIVATE | MAP_ANONYMOUS, -1}});
    space->lacks_rooms = start < 0;
    if (space->lacks_rooms)
        return NULL;
    VEC_PUSH(&space->rooms, (struct room){start, start + ROOM_SIZE});
    return is_near(start, near) ? &VEC_LAST(&space->rooms) : NULL;
}

remote_address room_take(struct thread *thread, remote_address near, size_t size)
{
    CHECK(size <= ROOM_SIZE);
    size = roundup(size, ROOM_ALIGNMENT);
    struct room *found = NULL;
    VEC_EACH (room, &space_of(thread)->rooms)
        if (is_near(room->next, near) && room->end - room->next >= size)
            found = room;
    if (!found && !(found = add_room(thread, near)))
        return 0;
    found->next += size;
    return found->next - size;
}

// Pages hold more than the segment that they were mapped for. Failing that, the code that starts a
// program is never run again.
remote_address room_borrow(struct thread *thread, remote_address near, size_t size)
{
    const struct image *image = probe_image_at(thread, near);
    const struct elf_file *file = image ? image->module->file : NULL;
    for (size_t index = 0; file && index < file->segment_count; index++) {
        const Elf64_Phdr *segment = &file->segments[index];
        remote_address start = image->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type != PT_LOAD || near < start || near >= end)
            continue;
        end = roundup(end, ROOM_ALIGNMENT);
        if (end + size <= roundup(end, (size_t)getpagesize()))
            return end;
        if (start % getpagesize() >= size)
            return start - start % getpagesize();
    }
    enum { START_CODE_SIZE = 256 };
    Elf64_Addr entry = file ? ((const Elf64_Ehdr *)file->image.start)->e_entry : 0;
    return entry && near - (image->bias + entry) > START_CODE_SIZE ? image->bias + entry : 0;
}

struct emitter *draft_start(struct draft *draft, remote_address address)
{
    uint8_t *end = draft->bytes + DRAFT_SIZE, *constants = end - CONSTANTS_SIZE;
    *draft = (struct draft){.emitter = {.code = {.next = draft->bytes, .end = constants},
                                        .stubs = {.end = constants},
                                        .literals = {.next = constants, .end = end},
                                        .remote_offset = address - (uintptr_t)draft->bytes,
                                        .routines = {address}}};
    return &draft->emitter;
}

bool draft_write(struct draft *draft, struct thread *thread)
{
    const struct emitter *emitter = &draft->emitter;
    CHECK(emitter->code.next <= emitter->code.end);
    const uint8_t *end =
        emitter->literals.next > emitter->code.end ? emitter->literals.next : emitter->code.next;
    return thread_write(thread, emitter->routines.address, draft->bytes, end - draft->bytes);
}
