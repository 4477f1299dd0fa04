// The loads and stores of A64. A pair, or a list of vectors, is one access.
#include "arch/accesses.h"

#include <sys/prctl.h>

#include "fields.h"

enum { PREFETCH = 2, POST_INDEX = 1 };

// 31 is the zero register, where it is not a base.
static uint32_t bit_of(unsigned name)
{
    return name < ZERO_REGISTER ? 1U << name : 0;
}

const uint8_t stack_pointer_name = SP;

static struct accesses one(uint32_t word, unsigned size, int64_t displacement, bool writes)
{
    return (struct accesses){.items = {{.displacement = displacement,
                                        .size = size,
                                        .base = field_n(word),
                                        .index = NO_REGISTER,
                                        .mask = NO_REGISTER,
                                        .index_bits = 64,
                                        .writes = writes}},
                             .count = 1,
                             .changed = writes || bits(word, 26, 26) ? 0 : bit_of(field_d(word))};
}

static struct accesses unknown(uint32_t word, bool writes)
{
    struct accesses accesses = one(word, 1, 0, writes);
    accesses.items->form = ACCESS_UNKNOWN;
    accesses.changed = UINT32_MAX;
    return accesses;
}

static struct accesses moving_base(struct accesses accesses, bool moves)
{
    accesses.changed |= (uint32_t)moves << accesses.items->base;
    return accesses;
}

static struct accesses with_index(struct accesses accesses, uint32_t word, unsigned shift)
{
    accesses.items->index = field_m(word) == ZERO_REGISTER ? NO_REGISTER : field_m(word);
    accesses.items->scale = 1U << shift;
    return accesses;
}

static struct accesses of_literal(uint32_t word, remote_address address)
{
    unsigned kind = bits(word, 31, 30);
    if (kind == 3)
        return (struct accesses){0};
    unsigned size = 4U << (bits(word, 26, 26) ? kind : kind & 1);
    struct accesses accesses = one(word, size, (int64_t)address + offset_of(word), false);
    accesses.items->base = NO_REGISTER;
    return accesses;
}

// Exclusive and ordered accesses, and compare-and-swap.
static struct accesses of_synchronising(uint32_t word)
{
    bool loads = bits(word, 22, 22), pair = !bits(word, 23, 23) && bits(word, 21, 21);
    bool swaps = bits(word, 21, 21) && !is_exclusive(word);
    unsigned size = pair ? 8U << bits(word, 30, 30) : 1U << bits(word, 31, 30);
    struct accesses accesses = one(word, size, 0, !loads && !swaps);
    accesses.changed |= bit_of(field_m(word)) | (swaps && pair ? bit_of(field_m(word) + 1) : 0) |
                        (loads ? bit_of(field_a(word)) : 0);
    accesses.opens_exclusive = loads && is_exclusive(word);
    return accesses;
}

static struct accesses of_pair(uint32_t word)
{
    unsigned kind = bits(word, 31, 30), mode = bits(word, 24, 23);
    bool vector = bits(word, 26, 26), loads = bits(word, 22, 22);
    bool with_tag = kind == 1 && !vector && !loads;
    unsigned part = with_tag ? 8 : 4U << (vector ? kind : kind >> 1);
    int64_t offset = mode == POST_INDEX ? 0 : signed_bits(word, 21, 15) * (part << with_tag);
    struct accesses accesses = one(word, 2 * part, offset, !loads);
    accesses.changed |= loads && !vector ? bit_of(field_a(word)) : 0;
    return moving_base(accesses, mode & 1);
}

static struct accesses of_single(uint32_t word)
{
    unsigned operation = bits(word, 23, 22), mode = bits(word, 11, 10);
    bool vector = bits(word, 26, 26), writes = vector ? !(operation & 1) : !operation;
    unsigned shift = vector && operation & 2 ? 4 : bits(word, 31, 30), size = 1U << shift;
    bool scaled = bits(word, 24, 24), second_register = !scaled && bits(word, 21, 21);
    if (second_register && mode == 0) // atomic
        return bits(word, 15, 12) > 8 && bits(word, 15, 12) != 12 ? unknown(word, false)
                                                                  : one(word, size, 0, false);
    if (second_register && mode & 1) // the base is signed
        return unknown(word, false);
    if (!vector && shift == 3 && operation == PREFETCH)
        return (struct accesses){0};
    if (scaled)
        return one(word, size, bits(word, 21, 10) << shift, writes);
    if (!second_register)
        return moving_base(
            one(word, size, mode == POST_INDEX ? 0 : signed_bits(word, 20, 12), writes), mode & 1);
    struct accesses accesses =
        with_index(one(word, size, 0, writes), word, bits(word, 12, 12) ? shift : 0);
    accesses.items->index_bits = bits(word, 13, 13) ? 64 : 32;
    accesses.items->index_signed = bits(word, 15, 15);
    return accesses;
}

// ld1 to ld4, and their stores.
static struct accesses of_structures(uint32_t word)
{
    static const uint8_t vectors[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    unsigned size = vectors[bits(word, 15, 12)] * (8U << bits(word, 30, 30));
    if (bits(word, 24, 24)) { // one element of each
        unsigned shift = bits(word, 15, 14);
        shift = shift == 3 ? bits(word, 11, 10) : shift + (shift == 2 && bits(word, 10, 10));
        size = ((bits(word, 13, 13) << 1 | bits(word, 21, 21)) + 1) << shift;
    }
    return moving_base(one(word, size ? size : 1, 0, !bits(word, 22, 22)), bits(word, 23, 23));
}

static unsigned vector_length(void)
{
    int answer = prctl(PR_SVE_GET_VL);
    return answer > 0 ? answer & PR_SVE_VL_LEN_MASK : 16;
}

// The contiguous loads and stores of one SVE vector are taken to have every element enabled.
static struct accesses of_scalable(uint32_t word)
{
    enum { WHOLE_LOAD = 0x216, WHOLE_STORE = 0x396, LOAD = 0x52, STORE = 0x72 };
    unsigned length = vector_length(), mode = bits(word, 15, 13), group = bits(word, 31, 25);
    bool writes = group == STORE;
    if ((word >> 22 == WHOLE_LOAD || word >> 22 == WHOLE_STORE) && (mode == 0 || mode == 2)) {
        unsigned size = mode ? length : length / 8; // a vector or a predicate
        return one(word, size, (signed_bits(word, 21, 16) * 8 + bits(word, 12, 10)) * size, writes);
    }
    unsigned in_memory = bits(word, 24, 23), in_vector = bits(word, 22, 21);
    if (in_memory > in_vector) { // extends the sign
        in_memory = 3 - in_memory;
        in_vector = 3 - in_vector;
    }
    unsigned size = length >> (in_vector - in_memory);
    if ((group == LOAD && mode >> 1 == 1) || (writes && mode == 2))
        return with_index(one(word, size, 0, writes), word, in_memory);
    if ((group == LOAD && mode == 5) || (writes && mode == 7 && !bits(word, 20, 20)))
        return one(word, size, signed_bits(word, 19, 16) * size, writes);
    return unknown(word, writes);
}

static struct accesses of_load_or_store(uint32_t word, remote_address address)
{
    unsigned group = bits(word, 29, 28);
    bool vector = bits(word, 26, 26);
    if (group == 0)
        return vector ? of_structures(word) : of_synchronising(word);
    if (group != 1)
        return group == 2 ? of_pair(word) : of_single(word);
    if (is_literal_load(word))
        return of_literal(word, address);
    bool writes = !bits(word, 23, 22);
    if (vector || bits(word, 21, 21) || bits(word, 11, 10)) // tags, and whole copies
        return unknown(word, writes);
    return one(word, 1U << bits(word, 31, 30), signed_bits(word, 20, 12), writes);
}

struct accesses instruction_accesses(const uint8_t *bytes, size_t length, remote_address address)
{
    (void)length;
    uint32_t word = word_at(bytes);
    unsigned group = bits(word, 28, 25);
    if ((group & 5) == 4)
        return of_load_or_store(word, address);
    if (group == 2 && bits(word, 31, 31))
        return of_scalable(word);
    if ((word & 0xffffffe0) == 0xd50b7420 && field_d(word) != ZERO_REGISTER) // dc zva: a line
        return one(field_d(word) << 5, 1, 0, true);
    bool is_hint = (word & 0xfffff01f) == 0xd503201f; // some sign x17 or x30, or set x16
    return (struct accesses){.changed =
                                 is_hint ? 3U << 16 | 1U << LINK_REGISTER : 1U << field_d(word)};
}

unsigned register_words(uint8_t name)
{
    (void)name;
    return 1;
}

uint64_t registers_general(const struct registers *registers, uint8_t name)
{
    return name == SP ? registers->user.sp : registers->user.regs[name];
}

uint64_t registers_thread_base(const struct registers *registers)
{
    (void)registers;
    return 0;
}

void register_read(struct thread *thread, uint8_t name, uint64_t *words)
{
    *words = registers_general(thread_registers(thread), name);
}

// No register describes it.
void tlb_shapes(struct tlb_shape levels[2])
{
    levels[0] = levels[1] = (struct tlb_shape){0};
}
