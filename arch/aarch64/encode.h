// The A64 instructions that copied code is made of.
#pragma once

#include "arch/emit.h"
#include "fields.h"

enum { X16 = 16, X17 = 17, LANE = LANE_REGISTER, WORD = 4, PAGE_BITS = 12, LOW_12 = 0xfff };

#define OP_B 0x14000000U
#define OP_BL 0x94000000U
#define OP_CBZ 0xb4000000U
#define OP_CBNZ 0xb5000000U
#define OP_NOP 0xd503201fU
#define OP_ORDER_STORES 0xd5033abfU // dmb ishst
#define OP_READ_CLOCK 0xd53be040U   // mrs from cntvct_el0

static inline void put(struct emitter *emitter, uint32_t word)
{
    emitter->code.next = mempcpy(emitter->code.next, &word, sizeof word);
}

static inline bool fits(int64_t value, int width)
{
    return value >= -(INT64_C(1) << (width - 1)) && value < INT64_C(1) << (width - 1);
}

// With an unsigned offset, in units of the access's size.
static inline void access_memory(struct emitter *emitter, uint32_t opcode, unsigned value,
                                 unsigned base, unsigned units)
{
    put(emitter, opcode | units << 10 | base << 5 | value);
}

static inline void load(struct emitter *emitter, unsigned to, unsigned base, unsigned offset)
{
    access_memory(emitter, 0xf9400000, to, base, offset / 8);
}

static inline void store(struct emitter *emitter, unsigned from, unsigned base, unsigned offset)
{
    access_memory(emitter, 0xf9000000, from, base, offset / 8);
}

static inline void load_32(struct emitter *emitter, unsigned to, unsigned base, unsigned offset)
{
    access_memory(emitter, 0xb9400000, to, base, offset / 4);
}

static inline void store_32(struct emitter *emitter, unsigned from, unsigned base, unsigned offset)
{
    access_memory(emitter, 0xb9000000, from, base, offset / 4);
}

static inline void load_byte(struct emitter *emitter, unsigned to, unsigned base, unsigned offset)
{
    access_memory(emitter, 0x39400000, to, base, offset);
}

static inline void load_element(struct emitter *emitter, unsigned to, unsigned base, unsigned index)
{
    put(emitter, 0xf8607800 | index << 16 | base << 5 | to);
}

static inline void move_x16_x17(struct emitter *emitter, bool loads, unsigned offset)
{
    put(emitter,
        (loads ? 0xa9400000 : 0xa9000000) | offset / 8 << 15 | X17 << 10 | LANE << 5 | X16);
}

// Either register may be the stack pointer.
static inline void add_12(struct emitter *emitter, unsigned to, unsigned from, int amount,
                          bool shifted)
{
    put(emitter, (amount < 0 ? 0xd1000000 : 0x91000000) | shifted << 22 |
                     (unsigned)abs(amount) << 10 | from << 5 | to);
}

static inline void add(struct emitter *emitter, unsigned to, unsigned from, int64_t amount)
{
    do {
        int64_t pages = amount / (1 << PAGE_BITS);
        pages = pages > LOW_12 ? LOW_12 : pages < -LOW_12 ? -LOW_12 : pages;
        add_12(emitter, to, from, (int)(pages ? pages : amount), pages != 0);
        amount = pages ? amount - pages * (1 << PAGE_BITS) : 0;
        from = to;
    } while (amount);
}

static inline void move(struct emitter *emitter, unsigned to, unsigned from)
{
    put(emitter, 0xaa0003e0 | from << 16 | to);
}

static inline void add_shifted_right(struct emitter *emitter, unsigned to, unsigned base,
                                     unsigned other, unsigned shift)
{
    put(emitter, 0x8b400000 | other << 16 | shift << 10 | base << 5 | to);
}

// Adds `other`, or its low half, shifted left.
static inline void add_extended(struct emitter *emitter, unsigned to, unsigned base, unsigned other,
                                bool whole, bool is_signed, unsigned shift)
{
    put(emitter,
        0x8b204000 | other << 16 | is_signed << 15 | whole << 13 | shift << 10 | base << 5 | to);
}

static inline void exclusive_or(struct emitter *emitter, unsigned to, unsigned one, unsigned other)
{
    put(emitter, 0xca000000 | other << 16 | one << 5 | to);
}

static inline void extract_16(struct emitter *emitter, unsigned to, unsigned from, unsigned low)
{
    put(emitter, 0xd3400000 | low << 16 | (low + 15) << 10 | from << 5 | to);
}

// Sets one quarter of a register, and keeps or clears the others.
static inline void set_quarter(struct emitter *emitter, unsigned to, unsigned quarter,
                               uint16_t value, bool keeps)
{
    put(emitter, (keeps ? 0xf2800000 : 0xd2800000) | quarter << 21 | value << 5 | to);
}

static inline void load_constant(struct emitter *emitter, unsigned to, uint64_t value)
{
    bool started = false;
    for (unsigned quarter = 0; quarter < 4; quarter++) {
        uint16_t part = value >> quarter * 16;
        if (part || (!value && !quarter))
            set_quarter(emitter, to, quarter, part, started);
        started |= part != 0;
    }
}

static inline int64_t pages_to(uint64_t from, uint64_t to)
{
    return (int64_t)(to >> PAGE_BITS) - (int64_t)(from >> PAGE_BITS);
}

static inline void load_page(struct emitter *emitter, unsigned to, uint64_t address)
{
    uint32_t pages = pages_to(emit_here(emitter).address, address);
    put(emitter, 0x90000000 | bits(pages, 1, 0) << 29 | bits(pages, 20, 2) << 5 | to);
}

// Two instructions, for an address within 4 GiB.
static inline void load_near_address(struct emitter *emitter, unsigned to, uint64_t address)
{
    load_page(emitter, to, address);
    add_12(emitter, to, to, (int)(address & LOW_12), false);
}

static inline void authenticate(struct emitter *emitter, unsigned pointer, bool key_b, int modifier)
{
    put(emitter,
        0xdac11000 | key_b << 10 | (modifier < 0 ? 1 << 13 | 31 << 5 : modifier << 5) | pointer);
}

static inline void branch_to_register(struct emitter *emitter, unsigned target)
{
    put(emitter, 0xd61f0000 | target << 5);
}

static inline void return_to_register(struct emitter *emitter, unsigned target)
{
    put(emitter, 0xd65f0000 | target << 5);
}

// A branch with no target yet.
static inline struct jump open_branch(struct emitter *emitter, uint32_t word)
{
    struct jump jump = {emitter->code.next};
    put(emitter, word);
    return jump;
}

static inline void land_here(struct emitter *emitter, struct jump jump)
{
    CHECK(emit_aim(emitter, jump, emit_here(emitter)));
}

// Whether adrp reaches the address from anywhere in the arena.
static inline bool is_near(const struct emitter *emitter, uint64_t address)
{
    return fits(pages_to(emitter->routines.address, address), 21) &&
           fits(pages_to(relocated_at(emitter, emitter->stubs.end).address, address), 21);
}
