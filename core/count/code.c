#include "count/code.h"

#include <string.h>
#include <sys/mman.h>

enum { CHUNK = 1 << 12, CHUNKS_READ_AT_ONCE = 4, CHANGEABLE_READ_AHEAD = 128 };
enum chunk_state { CHUNK_UNREAD, CHUNK_READ, CHUNK_UNREADABLE };

// The last instruction may reach into the next mapping.
static size_t copy_size(const struct region *region)
{
    return region->end - region->start + CHUNK;
}

struct region *code_known_region(const struct code *code, remote_address address)
{
    VEC_EACH (region, &code->regions)
        if (region_holds(*region, address))
            return *region;
    return NULL;
}

// The kernel merges neighbouring mappings, so part of this one may be a region already.
static void trim_to_unknown(const struct code *code, struct region *region, remote_address address)
{
    VEC_EACH (known, &code->regions) {
        if ((*known)->end <= address && (*known)->end > region->start) {
            region->place = region_place(region, (*known)->end);
            region->start = (*known)->end;
        }
        if ((*known)->start > address && (*known)->start < region->end)
            region->end = (*known)->start;
    }
}

static struct region *add_region(struct code *code, struct thread *thread,
                                 const struct mapping *mapping, remote_address address)
{
    struct region *region = NEW(struct region);
    region->start = mapping->start;
    region->end = mapping->end;
    region->place = modules_locate(code->modules, thread->tid, mapping);
    region->from_file = mapping->inode != 0;
    region->changeable = mapping->protection & PROT_WRITE || mapping->shared ||
                         (!region->from_file && code_is_flipped_often(code));
    trim_to_unknown(code, region, address);
    region->copy = mmap(NULL, copy_size(region), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region->copy == MAP_FAILED)
        fail("out of memory");
    region->chunk_states = allocate(copy_size(region) / CHUNK);
    VEC_PUSH(&code->regions, region);
    return region;
}

struct region *code_region_at(struct code *code, struct thread *thread, remote_address address)
{
    struct region *region = code_known_region(code, address);
    if (region)
        return region;
    mapping_list mappings = {0};
    thread_read_mappings(thread, &mappings);
    const struct mapping *mapping = mappings_find(&mappings, address);
    if (mapping && mapping->protection & PROT_EXEC)
        region = add_region(code, thread, mapping, address);
    mappings_free(&mappings);
    return region;
}

struct region_window {
    struct code_window window;
    struct thread *thread;
    struct region *region;
    size_t offset, readable;
};

// A chunk is read once, before any breakpoint goes into it.
static bool read_chunk(struct thread *thread, struct region *region, size_t first)
{
    uint8_t *states = region->chunk_states;
    if (states[first] == CHUNK_UNREAD) {
        size_t count = 1, limit = copy_size(region) / CHUNK - 1;
        while (count < CHUNKS_READ_AT_ONCE && first + count < limit && !states[first + count])
            count++;
        size_t size = thread_read(thread, region->start + first * CHUNK,
                                  region->copy + first * CHUNK, count * CHUNK);
        states[first] = CHUNK_UNREADABLE;
        memset(states + first, CHUNK_READ, size / CHUNK);
    }
    return states[first] == CHUNK_READ;
}

static size_t fetch(struct code_window *window, size_t wanted)
{
    struct region_window *view = (struct region_window *)window;
    struct region *region = view->region;
    size_t most = copy_size(region) - view->offset;
    while (view->readable < wanted && view->readable < most) {
        size_t at = view->offset + view->readable, more;
        if (region->changeable) {
            size_t size =
                wanted + CHANGEABLE_READ_AHEAD < most ? wanted + CHANGEABLE_READ_AHEAD : most;
            more = thread_read(view->thread, region->start + at, region->copy + at,
                               size - view->readable);
        } else {
            more = read_chunk(view->thread, region, at / CHUNK) ? CHUNK - at % CHUNK : 0;
        }
        if (!more)
            break;
        view->readable += more;
    }
    return view->readable;
}

struct span *code_span_at(struct code *code, struct thread *thread, struct region *region,
                          remote_address address)
{
    if (address % INSTRUCTION_ALIGNMENT)
        return NULL;
    size_t offset = address - region->start;
    struct region_window view = {.window = {.place = region_place(region, address),
                                            .size = region->end - address,
                                            .changeable = region->changeable,
                                            .pristine = region->from_file && !region->changeable,
                                            .bytes = region->copy + offset,
                                            .fetch = fetch},
                                 .thread = thread,
                                 .region = region,
                                 .offset = offset};
    return spans_find(code->spans, &view.window);
}

struct found_code code_find(struct code *code, struct thread *thread, remote_address address)
{
    struct region *region = code_region_at(code, thread, address);
    return (struct found_code){region, region ? code_span_at(code, thread, region, address) : NULL};
}

struct region *code_take_region(struct code *code, remote_address start, remote_address end)
{
    VEC_EACH (slot, &code->regions) {
        struct region *region = *slot;
        if (region->start < end && start < region->end) {
            *slot = VEC_POP(&code->regions);
            return region;
        }
    }
    return NULL;
}

void region_free(struct region *region)
{
    munmap(region->copy, copy_size(region));
    free(region->chunk_states);
    free(region);
}

void code_free(struct code *code)
{
    VEC_EACH (region, &code->regions)
        region_free(*region);
    VEC_FREE(&code->regions);
}
