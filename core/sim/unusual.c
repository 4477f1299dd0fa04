// Works out the accesses of an operand in any form.
#include <sys/param.h>

#include "sim/state.h"

// An element of a vector, or the low part of a word.
static uint64_t element_of(const uint64_t *words, unsigned bits, unsigned number, bool is_signed)
{
    uint64_t top = words[number * bits / 64] << (64 - bits - number * bits % 64);
    return is_signed ? (uint64_t)((int64_t)top >> (64 - bits)) : top >> (64 - bits);
}

static bool is_enabled(const struct access *access, const uint64_t *record, unsigned element)
{
    return element_of(record + access->mask, 1, (element + 1) * access->mask_stride - 1, false);
}

static uint64_t address_at(const struct sim_thread *thread, const struct access *access,
                           const uint64_t *record, uint64_t offset)
{
    uint64_t sum = (access->base ? record[access->base] : 0) + access->displacement + offset;
    return (access->narrow ? (uint32_t)sum : sum) +
           (access->thread_local ? thread->thread_base : 0);
}

static uint64_t indexed_address(const struct sim_thread *thread, const struct access *access,
                                const uint64_t *record, unsigned element)
{
    uint64_t index = access->index ? element_of(record + access->index, access->index_bits, element,
                                                access->index_signed)
                                   : 0;
    return address_at(thread, access, record, index * access->scale);
}

static void follow_masked(struct sim_thread *thread, const struct access *access,
                          const uint64_t *record, struct cache_counts *counts)
{
    unsigned first = 0, end = access->elements;
    while (first < end && !is_enabled(access, record, first))
        first++;
    while (first < end && !is_enabled(access, record, end - 1))
        end--;
    if (first == end)
        return;
    count_accesses(counts, access, 1);
    hierarchy_access(&thread->hierarchy,
                     indexed_address(thread, access, record, 0) + (uint64_t)first * access->size,
                     (end - first) * access->size, counts);
}

static void follow_gather(struct sim_thread *thread, const struct access *access,
                          const uint64_t *record, struct cache_counts *counts)
{
    for (unsigned element = 0; element < access->elements; element++) {
        if (!is_enabled(access, record, element))
            continue;
        count_accesses(counts, access, 1);
        hierarchy_access(&thread->hierarchy, indexed_address(thread, access, record, element),
                         access->size, counts);
    }
}

// How many of the elements after this one lie wholly in its line.
static uint64_t more_in_line(uint64_t address, int64_t stride, uint64_t line_size)
{
    uint64_t size = llabs(stride), offset = address % line_size;
    if (offset + size > line_size)
        return 0;
    return (stride < 0 ? offset : line_size - offset - size) / size;
}

// The operands of a string instruction take turns. While they hit in the same lines, nothing
// changes.
static void follow_strings(struct sim_thread *thread, const struct operand *operands, size_t count,
                           const uint64_t *record, struct cache_counts *counts)
{
    struct hierarchy *hierarchy = &thread->hierarchy;
    const struct access *first = &operands->access;
    int64_t moved = (int64_t)(record[first->index] - record[first->base]);
    moved = first->narrow ? (int32_t)moved : moved;
    int64_t stride = moved < 0 ? -first->size : first->size, elements = moved / stride;

    for (int64_t element = 0; element < elements; element++) {
        uint64_t skipped = UINT64_MAX;
        for (size_t index = 0; index < count; index++) {
            uint64_t address =
                address_at(thread, &operands[index].access, record, element * stride);
            hierarchy_access(hierarchy, address, first->size, counts);
            uint64_t more = more_in_line(address, stride, 1U << hierarchy->l1d.sets.line_bits);
            skipped = MIN(skipped, more);
        }
        if (is_hinted(&hierarchy->l1d, address_at(thread, first, record, element * stride)))
            element += (int64_t)skipped;
    }
    for (size_t index = 0; index < count; index++)
        count_accesses(counts, &operands[index].access, elements);
}

void follow_operand(struct sim_thread *thread, const struct passage *passage, size_t index,
                    const uint64_t *record)
{
    const struct operand *operand = &passage_operands(passage)[index];
    struct cache_counts *counts = operand->counts;
    const struct access *access = &operand->access;
    switch (access->form) {
    case ACCESS_PLAIN:
        return hierarchy_access(&thread->hierarchy, indexed_address(thread, access, record, 0),
                                access->size, counts);
    case ACCESS_MASKED:
        return follow_masked(thread, access, record, counts);
    case ACCESS_GATHER:
        return follow_gather(thread, access, record, counts);
    case ACCESS_STRING:
        if (!index || operand[-1].instruction != operand->instruction) {
            bool paired = index + 1 < passage->operand_count &&
                          operand[1].instruction == operand->instruction &&
                          operand[1].access.form == ACCESS_STRING;
            follow_strings(thread, operand, 1 + paired, record, counts);
        }
        return;
    case ACCESS_UNKNOWN:
        thread->sim->unknown_accesses += thread->counting;
    }
}
