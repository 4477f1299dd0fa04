// Works out the accesses of an operand in any form, from the registers in a record.
#include <string.h>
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
    uint64_t bits = record[access->mask] & UINT64_MAX >> (64 - end);
    if (access->mask_stride == 1 && bits) { // as the C library's string functions have it
        first = __builtin_ctzll(bits);
        end = 64 - __builtin_clzll(bits);
    }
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

static void follow_operand(struct sim_thread *thread, const struct operand *operand,
                           const uint64_t *record)
{
    const struct access *access = &operand->access;
    if (access->form == ACCESS_PLAIN)
        hierarchy_access(&thread->hierarchy, indexed_address(thread, access, record, 0),
                         access->size, operand->counts);
    else if (access->form == ACCESS_MASKED)
        follow_masked(thread, access, record, operand->counts);
    else if (access->form == ACCESS_GATHER)
        follow_gather(thread, access, record, operand->counts);
    else
        thread->sim->unknown_accesses += thread->counting;
}

void follow_raw(struct sim_thread *thread, const struct operand *operand, const uint64_t *words)
{
    const uint64_t *record = words - operand->raw_first;
    for (const struct operand *end = operand + operand->series; operand < end;) {
        size_t strings = 0;
        while (operand + strings < end && operand[strings].access.form == ACCESS_STRING)
            strings++;
        if (strings)
            follow_strings(thread, operand, strings, record, operand->counts);
        else
            follow_operand(thread, operand, record);
        operand += MAX(strings, 1);
    }
}

void sim_make_words(const struct sim_thread *thread, uint32_t number, uint64_t *record,
                    uint64_t *words)
{
    const struct passage *passage = thread->passages->all.items[number];
    const struct operand *operand = passage_operands(thread->passages, passage);
    record[THREAD_BASE_WORD] = thread->thread_base;
    for (const struct operand *end = operand + passage->operand_count; operand < end; operand++)
        if (operand->raw_count)
            memcpy(words + operand->word, record + operand->raw_first,
                   operand->raw_count * sizeof *words);
        else
            words[operand->word] = indexed_address(thread, &operand->access, record, 0);
}
