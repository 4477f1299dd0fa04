// Where a span ends never depends on where it starts, so a span's tail is a span too.
#include "count/spans.h"

#include <string.h>

uint32_t span_offset(const struct span *span, uint32_t index)
{
    uint32_t offset = 0;
    while (index)
        offset += span->lengths[--index];
    return offset;
}

uint32_t span_index(const struct span *span, uint64_t offset)
{
    uint32_t index = 0;
    while (index < span->instructions && offset >= span->lengths[index])
        offset -= span->lengths[index++];
    return index;
}

static bool ends_span(const struct code_window *window, const uint8_t *bytes,
                      struct instruction instruction)
{
    return instruction.ending != ENDS_NONE || instruction.exotic ||
           (window->changeable && instruction_may_change_code(bytes, instruction.length));
}

// The result points into the window, and into buffers that the next call reuses.
static struct span decode(struct spans *spans, struct code_window *window)
{
    struct span span = {.place = window->place, .changeable = window->changeable};
    spans->lengths.count = spans->relatives.count = 0;
    for (size_t readable = 0; span.size < window->size;) {
        if (readable < span.size + LONGEST_INSTRUCTION)
            readable = window->fetch(window, span.size + LONGEST_INSTRUCTION);
        if (readable <= span.size)
            break;
        bool alone = false;
        struct place place = {span.place.module, span.place.address + span.size};
        const struct point *point =
            spans->point_at ? spans->point_at(spans->points, place, &alone) : NULL;
        if (point && span.size)
            break;
        span.point = span.size ? span.point : point;
        const uint8_t *bytes = window->bytes + span.size;
        struct instruction instruction = instruction_decode(bytes, readable - span.size);
        VEC_PUSH(&spans->lengths, instruction.length);
        VEC_PUSH(&spans->relatives, instruction.relative);
        span.flags_read |= instruction.flags_read & ~span.flags_set;
        span.flags_set |= instruction.flags_set;
        span.target = span.size + instruction.displacement;
        span.size += instruction.length;
        span.ending = instruction.ending;
        span.exotic = instruction.exotic;
        span.exclusive |= instruction.exclusive;
        if (alone || ends_span(window, bytes, instruction))
            break;
    }
    span.instructions = spans->lengths.count;
    span.bytes = window->bytes;
    span.lengths = spans->lengths.items;
    span.relatives = spans->relatives.items;
    return span;
}

static struct span *keep(struct spans *spans, const struct span *decoded)
{
    size_t count = decoded->instructions;
    struct span *span = pool_allocate(&spans->pool, sizeof *span + decoded->size + 2 * count);
    uint8_t *storage = (uint8_t *)(span + 1);
    *span = *decoded;
    span->lengths = memcpy(storage, decoded->lengths, count);
    span->relatives = memcpy(storage + count, decoded->relatives, count);
    span->bytes = memcpy(storage + 2 * count, decoded->bytes, decoded->size);
    span->first_version = decoded->place.module;
    span->by_start.address = decoded->place.address;
    return span;
}

static bool is_in_window(const struct span *span, struct code_window *window)
{
    return span && span->changeable == window->changeable &&
           span_last_offset(span) < window->size &&
           window->fetch(window, span->size) >= span->size &&
           memcmp(span->bytes, window->bytes, span->size) == 0;
}

static bool same_tail(const struct span *one, const struct span *other)
{
    size_t shared = one->size < other->size ? one->size : other->size;
    return memcmp(one->bytes + one->size - shared, other->bytes + other->size - shared, shared) ==
           0;
}

static union map_value *content_slot(struct spans *spans, struct module *module,
                                     const struct span *span)
{
    return map_slot(&spans->by_content, (uintptr_t)module ^ hash_bytes(span->bytes, span->size),
                    span->place.address);
}

// Within one version of a module, spans that share a start or an end agree on their bytes.
static void assign_version(struct spans *spans, struct span *span, const struct span *replaced)
{
    union map_value *slot =
        map_slot(&spans->by_end, (uintptr_t)span->first_version, span->place.address + span->size);
    const struct span *sibling = slot->pointer;
    span->version = sibling ? sibling->version + !same_tail(span, sibling) : 0;
    if (replaced && span->version <= replaced->version)
        span->version = replaced->version + 1;
    if (!sibling || span->version != sibling->version || span->size > sibling->size)
        slot->pointer = span;
    span->place.module = module_version(span->first_version, span->version);
}

struct span *spans_find(struct spans *spans, struct code_window *window)
{
    struct module *module = window->place.module;
    struct span *latest = index_find(&spans->by_start, module, window->place.address);
    if (is_in_window(latest, window))
        return latest;

    struct span decoded = decode(spans, window);
    if (!decoded.instructions)
        return NULL;
    if (latest) {
        struct span *earlier = content_slot(spans, module, &decoded)->pointer;
        if (is_in_window(earlier, window))
            return earlier;
        content_slot(spans, module, latest)->pointer = latest;
    }
    struct span *span = keep(spans, &decoded);
    if (latest || !window->pristine)
        assign_version(spans, span, latest);
    index_put(&spans->by_start, module, &span->by_start);
    return span;
}

static size_t fetch_nothing_more(struct code_window *window, size_t wanted)
{
    (void)wanted;
    return window->size;
}

struct span *spans_suffix(struct spans *spans, struct span *span, uint32_t done)
{
    if (!done)
        return span;
    uint32_t offset = span_offset(span, done);
    struct code_window window = {.place = {span->first_version, span->place.address + offset},
                                 .size = span->size - offset,
                                 .changeable = span->changeable,
                                 .bytes = span->bytes + offset,
                                 .fetch = fetch_nothing_more};
    return spans_find(spans, &window);
}

void spans_free(struct spans *spans)
{
    pool_free(&spans->pool);
    index_free(&spans->by_start);
    map_free(&spans->by_end);
    map_free(&spans->by_content);
    VEC_FREE(&spans->lengths);
    VEC_FREE(&spans->relatives);
}
