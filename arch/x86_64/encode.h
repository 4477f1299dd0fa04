// The x86-64 instructions that copied code is made of, in Intel's operand order.
#pragma once

#include <string.h>

#include "arch/emit.h"

enum reg { RAX = 0, RCX = 1, RDX = 2, RSP = 4, R11 = 11, NO_REG = 16, RIP };

struct memory {
    enum reg base, index;
    uint8_t scale_bits;
    bool in_lane;
    int64_t displacement; // from RIP: the address itself
};

static inline struct memory at(enum reg base, int64_t displacement)
{
    return (struct memory){.base = base, .index = NO_REG, .displacement = displacement};
}

// Spelled relative to %eip, which wraps at 32 bits and so reaches any offset from anywhere. Zen 5
// forwards a store to a load at once in this form, and in 7 cycles at an absolute address.
static inline struct memory in_lane(int64_t offset)
{
    return (struct memory){.base = RIP, .index = NO_REG, .in_lane = true, .displacement = offset};
}

enum {
    PREFIX_FS = 0x64,
    PREFIX_GS = 0x65,
    PREFIX_NARROW_ADDRESS = 0x67,
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
    TWO_BYTE = 0x0f,
};

// One-byte opcodes, and two-byte ones without their first.
enum opcode {
    OP_ADD_AL = 0x04,
    OP_PREFETCH = 0x0d,   // two bytes
    OP_READ_CLOCK = 0x31, // two bytes
    OP_PUSH_IMMEDIATE = 0x68,
    OP_SHORT_BRANCH = 0x70,
    OP_BRANCH = 0x80, // two bytes
    OP_BYTE_WITH_IMMEDIATE = 0x80,
    OP_WITH_IMMEDIATE = 0x81,
    OP_WITH_SMALL_IMMEDIATE = 0x83,
    OP_EXCHANGE = 0x87,
    OP_STORE = 0x89,
    OP_LOAD = 0x8b,
    OP_LEA = 0x8d,
    OP_NOP = 0x90,
    OP_SETO = 0x90, // two bytes
    OP_SAHF = 0x9e,
    OP_LAHF = 0x9f,
    OP_LOAD_BYTE = 0xb6, // two bytes
    OP_LOAD_WORD = 0xb7, // two bytes
    OP_LOAD_CONSTANT = 0xb8,
    OP_RETURN_AND_POP = 0xc2,
    OP_RETURN = 0xc3,
    OP_STORE_IMMEDIATE = 0xc7,
    OP_LOOPNE = 0xe0,
    OP_JRCXZ = 0xe3,
    OP_CALL = 0xe8,
    OP_JUMP = 0xe9,
    OP_SHORT_JUMP = 0xeb,
    OP_GROUP_5 = 0xff,
};

// Opcode extensions, which stand in the register field.
enum { EXT_ADD = 0, EXT_CMP = 7, EXT_INC = 0, EXT_FOR_WRITING = 1, EXT_JUMP = 4, EXT_PUSH = 6 };
enum { CONDITION_NOT_EQUAL = 5, JUMP_LENGTH = 5 };
enum width { NARROW = 0, WIDE = REX_W };

static inline bool fits_8(int64_t value)
{
    return value == (int8_t)value;
}

static inline bool fits_32(int64_t value)
{
    return value == (int32_t)value;
}

static inline void put(struct emitter *emitter, uint64_t value, size_t size)
{
    memcpy(emitter->code.next, &value, size);
    emitter->code.next += size;
}

static inline void put_byte(struct emitter *emitter, uint8_t value)
{
    *emitter->code.next++ = value;
}

static inline void put_opcode(struct emitter *emitter, unsigned rex, unsigned opcode)
{
    if (rex)
        put_byte(emitter, REX | rex);
    if (opcode >> 8)
        put_byte(emitter, opcode >> 8);
    put_byte(emitter, opcode);
}

static inline unsigned two_byte(enum opcode opcode)
{
    return TWO_BYTE << 8 | opcode;
}

// `trailing` is the size of the immediate that will follow.
static inline void put_memory_operand(struct emitter *emitter, unsigned field, struct memory memory,
                                      size_t trailing)
{
    enum { USE_SIB = 4, NO_BASE = 5, NO_INDEX = 4 };
    field = (field & 7) << 3;
    if (memory.base == RIP) {
        put_byte(emitter, field | NO_BASE);
        put(emitter, memory.displacement - (emit_here(emitter).address + 4 + trailing), 4);
        return;
    }
    bool based = memory.base != NO_REG;
    size_t size = !based || !fits_8(memory.displacement)
                      ? 4
                      : memory.displacement || (memory.base & 7) == NO_BASE;
    unsigned mode = !based || !size ? 0 : size == 1 ? 0x40 : 0x80;
    if (based && memory.index == NO_REG && (memory.base & 7) != USE_SIB) {
        put_byte(emitter, mode | field | (memory.base & 7));
    } else {
        put_byte(emitter, mode | field | USE_SIB);
        put_byte(emitter, memory.scale_bits << 6 |
                              (memory.index == NO_REG ? NO_INDEX : memory.index & 7) << 3 |
                              (based ? memory.base & 7 : NO_BASE));
    }
    put(emitter, memory.displacement, size);
}

static inline void with_immediate(struct emitter *emitter, enum width width, unsigned opcode,
                                  unsigned field, struct memory memory, int32_t immediate,
                                  size_t immediate_size)
{
    if (memory.in_lane)
        put_byte(emitter, PREFIX_GS);
    if (memory.in_lane && memory.base == RIP)
        put_byte(emitter, PREFIX_NARROW_ADDRESS);
    put_opcode(emitter,
               width | (field & 8 ? REX_R : 0) | (memory.index & 8 ? REX_X : 0) |
                   (memory.base & 8 ? REX_B : 0),
               opcode);
    put_memory_operand(emitter, field, memory, immediate_size);
    put(emitter, immediate, immediate_size);
}

static inline void with_memory(struct emitter *emitter, enum width width, unsigned opcode,
                               unsigned field, struct memory memory)
{
    with_immediate(emitter, width, opcode, field, memory, 0, 0);
}

static inline void with_registers(struct emitter *emitter, enum width width, unsigned opcode,
                                  unsigned field, enum reg operand)
{
    put_opcode(emitter, width, opcode);
    put_byte(emitter, 0xc0 | field << 3 | operand);
}

static inline void load(struct emitter *emitter, enum reg to, struct memory from)
{
    with_memory(emitter, WIDE, OP_LOAD, to, from);
}

static inline void store(struct emitter *emitter, struct memory to, enum reg from)
{
    with_memory(emitter, WIDE, OP_STORE, from, to);
}

static inline void store_32(struct emitter *emitter, struct memory to, uint32_t value)
{
    with_immediate(emitter, NARROW, OP_STORE_IMMEDIATE, 0, to, (int32_t)value, 4);
}

// Adds without touching the flags.
static inline void lea(struct emitter *emitter, enum reg to, struct memory address)
{
    with_memory(emitter, WIDE, OP_LEA, to, address);
}

static inline void load_constant(struct emitter *emitter, enum reg to, uint64_t value)
{
    put_opcode(emitter, REX_W | (to & 8 ? REX_B : 0), OP_LOAD_CONSTANT + (to & 7));
    put(emitter, value, 8);
}

static inline void keep_low_word(struct emitter *emitter, enum reg to, enum reg from)
{
    with_registers(emitter, NARROW, two_byte(OP_LOAD_WORD), to, from);
}

// A short jump over what is emitted until land_here.
static inline uint8_t *skip_by(struct emitter *emitter, unsigned opcode)
{
    put_byte(emitter, opcode);
    put_byte(emitter, 0);
    return emitter->code.next;
}

static inline void land_here(struct emitter *emitter, uint8_t *skip)
{
    CHECK(fits_8(emitter->code.next - skip));
    skip[-1] = emitter->code.next - skip;
}

// A jump is known by its end, from which its displacement counts.
static inline struct jump long_jump(struct emitter *emitter, unsigned opcode)
{
    put_opcode(emitter, 0, opcode);
    put(emitter, 0, 4);
    return (struct jump){emitter->code.next};
}
