// The fields of A64 instructions, and the few classes that counting must tell apart. Branches and
// PC-relative forms are a closed set, so an instruction that no decoder knows is still handled.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { ZERO_REGISTER = 31, SP = 31 };

// What `struct instruction.relative` says.
enum relocation {
    COPY_PLAIN,
    COPY_PAGE_ADDRESS,  // adrp
    COPY_ADDRESS,       // adr
    COPY_LITERAL,       // a load from near the PC
    COPY_LANE_REGISTER, // may name the register that copied code keeps for itself
};

static inline uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t bits(uint32_t word, int high, int low)
{
    return word >> low & ((2U << (high - low)) - 1);
}

static inline int64_t signed_bits(uint32_t word, int high, int low)
{
    return (int32_t)(word << (31 - high)) >> (31 - high + low);
}

static inline unsigned field_d(uint32_t word) // or t
{
    return bits(word, 4, 0);
}

static inline unsigned field_n(uint32_t word)
{
    return bits(word, 9, 5);
}

static inline unsigned field_a(uint32_t word) // or t2
{
    return bits(word, 14, 10);
}

static inline unsigned field_m(uint32_t word) // or s
{
    return bits(word, 20, 16);
}

static inline bool is_direct_branch(uint32_t word) // b, bl
{
    return (word & 0x7c000000) == 0x14000000;
}

static inline bool is_flag_branch(uint32_t word) // b.cond, bc.cond
{
    return (word & 0xff000000) == 0x54000000;
}

static inline bool is_zero_branch(uint32_t word) // cbz, cbnz
{
    return (word & 0x7e000000) == 0x34000000;
}

static inline bool is_bit_branch(uint32_t word) // tbz, tbnz
{
    return (word & 0x7e000000) == 0x36000000;
}

static inline bool is_register_branch(uint32_t word)
{
    return (word & 0xfe000000) == 0xd6000000;
}

static inline bool is_svc(uint32_t word)
{
    return (word & 0xffe0001f) == 0xd4000001;
}

static inline bool is_address(uint32_t word) // adr, adrp
{
    return (word & 0x1f000000) == 0x10000000;
}

static inline bool is_literal_load(uint32_t word)
{
    return (word & 0x3b000000) == 0x18000000;
}

static inline bool is_exclusive(uint32_t word) // ldxr, stxr, ldxp, stxp; but not casp
{
    return (word & 0x3f800000) == 0x08000000 && (!bits(word, 21, 21) || bits(word, 31, 31));
}

static inline bool is_clear_exclusive(uint32_t word)
{
    return (word & 0xfffff0ff) == 0xd503305f;
}

// The width of the offset, in words, that ends at bit 0 (for b and bl) or bit 5.
static inline int offset_width(uint32_t word)
{
    return is_direct_branch(word) ? 26 : is_bit_branch(word) ? 14 : 19;
}

// Of a direct branch or a literal load.
static inline int64_t offset_of(uint32_t word)
{
    int low = is_direct_branch(word) ? 0 : 5;
    return signed_bits(word, low + offset_width(word) - 1, low) * 4;
}

static inline uint64_t address_made_by(uint32_t word, uint64_t pc)
{
    int64_t amount = signed_bits(word, 23, 5) * 4 + bits(word, 30, 29);
    return bits(word, 31, 31) ? (pc & ~UINT64_C(0xfff)) + amount * 0x1000 : pc + amount;
}

// br, blr, ret, and their forms that authenticate the target.
struct register_branch {
    enum { BRANCH_JUMP, BRANCH_CALL, BRANCH_RETURN, BRANCH_OTHER } kind;
    unsigned target;
    bool authenticates, key_b;
    int modifier; // a register, SP, or -1 for zero
};

static inline struct register_branch register_branch_of(uint32_t word)
{
    unsigned kind = bits(word, 23, 21), check = bits(word, 15, 10);
    bool plain = check == 0 && field_d(word) == 0 && !bits(word, 24, 24);
    bool has_modifier = bits(word, 24, 24), returns = kind == BRANCH_RETURN;
    bool authenticates = check >> 1 == 1 && (has_modifier ? !returns : field_d(word) == 31);
    bool known = kind <= BRANCH_RETURN && field_m(word) == 31 && (plain || authenticates);
    return (struct register_branch){
        .kind = known ? kind : BRANCH_OTHER,
        .target = returns && authenticates ? 30 : field_n(word),
        .authenticates = authenticates,
        .key_b = check & 1,
        .modifier = has_modifier || returns ? (int)field_d(word) : -1,
    };
}
