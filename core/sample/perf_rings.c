// An inherited event can have a ring only if it is bound to one CPU, so every event is opened once
// for each CPU, and the rings are merged by time.
#include "sample/perf_rings.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#include "sample/perf_records.h"

enum {
    LARGEST_RING = 4 << 20,
    ALL_RINGS = 128 << 20,
    GRANTED_RING = 512 << 10, // what the default perf_event_mlock_kb gives any user, for each CPU
    LARGEST_STACK = 32 << 10,
    // Every sample takes the room of a full stack, so a smaller ring gets smaller stacks.
    SAMPLES_PER_RING = 64,
};

static int open_one(struct perf_rings *rings, struct perf_event_attr attributes, size_t index,
                    pid_t pid, int cpu)
{
    attributes.disabled = attributes.enable_on_exec = attributes.inherit = 1;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    int descriptor = perf_open(&attributes, pid, cpu);
    if (descriptor < 0 && errno != ENODEV && attributes.precise_ip > 2) {
        attributes.precise_ip = 2; // all that the small cores of a hybrid may have
        descriptor = perf_open(&attributes, pid, cpu);
    }
    if (descriptor < 0)
        return -1;
    VEC_PUSH(&rings->open, (struct open_event){index, descriptor});
    uint64_t id = 0;
    ioctl(descriptor, PERF_EVENT_IOC_ID, &id);
    map_slot(&rings->index_by_id, id, 0)->number = index + 1;
    return descriptor;
}

static struct perf_event_attr sampling(const struct perf_rings *rings,
                                       const struct named_event *event)
{
    struct perf_event_attr attributes = event->attributes;
    perf_ask_for_samples(&attributes, MIN(rings->ring_size / SAMPLES_PER_RING, LARGEST_STACK));
    return attributes;
}

static int open_on_cpu(struct perf_rings *rings, const struct named_event *events, pid_t pid,
                       int cpu)
{
    struct perf_event_attr first = sampling(rings, events);
    first.mmap = first.mmap2 = first.comm = first.comm_exec = first.task = first.watermark = 1;
    first.wakeup_watermark = rings->ring_size / 8;
    int owner = open_one(rings, first, 0, pid, cpu);
    if (owner < 0)
        return errno == ENODEV ? 0 : errno; // an offline CPU
    void *control =
        mmap(NULL, rings->ring_size + getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
    if (control == MAP_FAILED)
        return ENOMEM;
    VEC_PUSH(&rings->rings, (struct ring){.descriptor = owner, .control = control});

    for (size_t index = 1; index < rings->event_count; index++) {
        int descriptor = open_one(rings, sampling(rings, &events[index]), index, pid, cpu);
        // The other failures mean that this kind of core lacks the event.
        if (descriptor < 0 ? errno == EMFILE : ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner))
            return errno;
    }
    if (first.type == PERF_TYPE_HARDWARE)
        open_one(rings, perf_instructions_event(), rings->event_count, pid, cpu);
    return 0;
}

int perf_rings_open(struct perf_rings *rings, const struct named_event *events, size_t count,
                    pid_t pid)
{
    int cpus = get_nprocs_conf();
    size_t size = LARGEST_RING;
    while (size > GRANTED_RING && size * cpus > ALL_RINGS)
        size /= 2;
    for (; size >= (size_t)getpagesize(); size /= 2) {
        *rings = (struct perf_rings){.ring_size = size, .event_count = count};
        int error = 0;
        for (int cpu = 0; cpu < cpus && !error; cpu++)
            error = open_on_cpu(rings, events, pid, cpu);
        if (error)
            perf_rings_close(rings);
        if (error != ENOMEM)
            return error;
    }
    return ENOMEM;
}

void perf_rings_close(struct perf_rings *rings)
{
    VEC_EACH (ring, &rings->rings)
        munmap(ring->control, rings->ring_size + getpagesize());
    VEC_EACH (event, &rings->open)
        close(event->descriptor);
    VEC_FREE(&rings->rings);
    VEC_FREE(&rings->open);
    map_free(&rings->index_by_id);
}

// Records are made of whole words, so no word is split by the end of the ring.
static const void *ring_at(const struct perf_rings *rings, const struct ring *ring,
                           uint64_t position)
{
    return (const uint8_t *)ring->control + getpagesize() + position % rings->ring_size;
}

static void peek_time(const struct perf_rings *rings, struct ring *ring)
{
    if (ring->tail == ring->head)
        return;
    const struct perf_event_header *header = ring_at(rings, ring, ring->tail);
    size_t offset =
        header->type == PERF_RECORD_SAMPLE
            ? offsetof(struct sample_record, time)
            : header->size - sizeof(struct record_trailer) + offsetof(struct record_trailer, time);
    ring->next_time = *(const uint64_t *)ring_at(rings, ring, ring->tail + offset);
}

// Whatever caused a record that is stamped before the heads are read, such as the mapping of a
// sample's code, is by then in its own ring. Later records wait for the next round.
void perf_rings_catch_up(struct perf_rings *rings)
{
    // Taken from the records and not from our clock, which a time namespace can shift.
    for (int round = 0; round < 2; round++) {
        VEC_EACH (ring, &rings->rings) {
            ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
            for (struct ring ahead = *ring; round == 0 && ahead.tail != ahead.head;) {
                peek_time(rings, &ahead);
                rings->horizon = MAX(rings->horizon, ahead.next_time);
                ahead.tail +=
                    ((const struct perf_event_header *)ring_at(rings, ring, ahead.tail))->size;
            }
            peek_time(rings, ring);
        }
    }
}

static void give_back(struct perf_rings *rings, struct ring *ring)
{
    const struct perf_event_header *header = ring_at(rings, ring, ring->tail);
    ring->tail += header->size;
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
    peek_time(rings, ring);
}

static const struct perf_event_header *in_one_piece(const struct perf_rings *rings,
                                                    const struct ring *ring)
{
    static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];
    const struct perf_event_header *header = ring_at(rings, ring, ring->tail);
    size_t before_end = rings->ring_size - ring->tail % rings->ring_size;
    if (header->size <= before_end)
        return header;
    memcpy(joined, header, before_end);
    memcpy((uint8_t *)joined + before_end, ring_at(rings, ring, 0), header->size - before_end);
    return (const void *)joined;
}

const struct perf_event_header *perf_rings_next(struct perf_rings *rings)
{
    if (rings->lent)
        give_back(rings, rings->lent);
    rings->lent = NULL;
    VEC_EACH (ring, &rings->rings)
        if (ring->tail != ring->head && ring->next_time <= rings->horizon &&
            (!rings->lent || ring->next_time < rings->lent->next_time))
            rings->lent = ring;
    return rings->lent ? in_one_piece(rings, rings->lent) : NULL;
}

bool perf_rings_crowded(const struct perf_rings *rings)
{
    uint64_t head = __atomic_load_n(&rings->lent->control->data_head, __ATOMIC_RELAXED);
    return head - rings->lent->tail > rings->ring_size / 4 * 3;
}

size_t perf_rings_event_index(const struct perf_rings *rings, uint64_t id)
{
    uint64_t found = map_get(&rings->index_by_id, id, 0).number;
    return found ? found - 1 : 0;
}

struct event_total perf_rings_total(const struct perf_rings *rings, size_t index)
{
    struct event_total total = {0};
    VEC_EACH (event, &rings->open) {
        struct event_total part;
        if (event->index == index && read(event->descriptor, &part, sizeof part) == sizeof part) {
            total.count += part.count;
            total.running_ns += part.running_ns;
        }
    }
    return total;
}
