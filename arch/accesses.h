// The data that an instruction reads and writes, in terms of the registers that it starts with.
#pragma once

#include "tracee/tracee.h"

// General registers have their hardware numbers. The others hold vectors and masks.
enum { GENERAL_REGISTERS = 32, NO_REGISTER = 0xff };
enum { MOST_ACCESSES = 2, MOST_ACCESS_WORDS = 10 }; // of one instruction, and in its registers

enum access_form {
    ACCESS_PLAIN,
    ACCESS_STRING,  // one for each element that `base` is moved over
    ACCESS_MASKED,  // one, from the first to the last of the elements that `mask` enables
    ACCESS_GATHER,  // one for each element that `mask` enables; `index` is a vector
    ACCESS_UNKNOWN, // one, whose address cannot be told
};

// The address is base + index * scale + displacement. What is read and written back is a read.
struct access {
    int64_t displacement;
    uint16_t size; // in bytes, of one element where there are several
    uint8_t base, index, mask;
    uint8_t scale, index_bits, elements;
    uint8_t mask_stride; // in bits. The highest of each element's bits enables it
    enum access_form form : 8;
    bool writes : 1, index_signed : 1;
    bool narrow : 1;       // the sum is cut to 32 bits
    bool thread_local : 1; // registers_thread_base is added
};

struct accesses {
    struct access items[MOST_ACCESSES]; // reads first
    uint8_t count;
    uint32_t changed;     // the general registers that it may change, a bit each
    int8_t stack_moved;   // by a plain push or pop
    bool opens_exclusive; // until the matching store, no other may be made
};

struct accesses instruction_accesses(const uint8_t *bytes, size_t length, remote_address address);

extern const uint8_t stack_pointer_name;

unsigned register_words(uint8_t name);
uint64_t registers_general(const struct registers *registers, uint8_t name);
uint64_t registers_thread_base(const struct registers *registers);
// Reads any register of a stopped thread.
void register_read(struct thread *thread, uint8_t name, uint64_t *words);

// The two levels of the data TLB for ordinary pages, with no entries where the CPU does not say.
struct tlb_shape {
    uint32_t entries, ways;
};
void tlb_shapes(struct tlb_shape levels[2]);
