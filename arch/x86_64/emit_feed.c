// The feed is written through rcx, and addresses are worked out in r11.
#include "arch/emit_feed.h"

#include "borrow.h"
#include "wide_registers.h"
#include "zydis.h"

enum { WORD = sizeof(uint64_t), LOW_VECTORS = 16 };

static struct memory staged(unsigned word)
{
    return in_lane(LANE_STAGE + word * WORD);
}

bool emit_can_record(uint8_t name)
{
    return name < GENERAL_REGISTERS && name != RCX && name != R11;
}

// A CPU without kmovq has masks of 16 bits.
static ZydisMnemonic store_for(uint8_t name)
{
    if (name >= CLASS_MASK)
        return __builtin_cpu_supports("avx512bw") ? ZYDIS_MNEMONIC_KMOVQ : ZYDIS_MNEMONIC_KMOVW;
    return name >= CLASS_ZMM || name % CLASS_SIZE >= LOW_VECTORS ? ZYDIS_MNEMONIC_VMOVDQU64
                                                                 : ZYDIS_MNEMONIC_VMOVDQU;
}

static void stage_wide(struct emitter *emitter, uint8_t name, unsigned word)
{
    static const ZydisRegister firsts[] = {ZYDIS_REGISTER_XMM0, ZYDIS_REGISTER_YMM0,
                                           ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_K0};
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .mnemonic = store_for(name),
                                   .prefixes = ZYDIS_ATTRIB_HAS_SEGMENT_GS};
    ZydisEncoderOperand *operand = request.operands;
    *operand++ = (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_MEMORY,
                                       .mem = {.displacement = staged(word).displacement,
                                               .size = request.mnemonic == ZYDIS_MNEMONIC_KMOVW
                                                           ? 2
                                                           : register_words(name) * WORD}};
    if (request.mnemonic == ZYDIS_MNEMONIC_VMOVDQU64)
        *operand++ = (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER,
                                           .reg.value = ZYDIS_REGISTER_K0};
    *operand++ =
        (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER,
                              .reg.value = firsts[name / CLASS_SIZE - 1] + name % CLASS_SIZE};
    request.operand_count = operand - request.operands;
    ZyanUSize length = LONGEST_INSTRUCTION;
    CHECK(ZYAN_SUCCESS(ZydisEncoderEncodeInstruction(&request, emitter->code.next, &length)));
    emitter->code.next += length;
}

void emit_stage(struct emitter *emitter, uint8_t name, unsigned word)
{
    if (name < GENERAL_REGISTERS)
        store(emitter, staged(word), name);
    else
        stage_wide(emitter, name, word);
}

// The second byte of the cursor is zero only when the chunk is full.
static void make_room(struct emitter *emitter)
{
    with_memory(emitter, NARROW, two_byte(OP_LOAD_BYTE), RCX, in_lane(LANE_FEED_CURSOR + 1));
    uint8_t *full = skip_by(emitter, OP_JRCXZ), *has_room = skip_by(emitter, OP_SHORT_JUMP);
    land_here(emitter, full);
    enum { LEA_LENGTH = 7 };
    lea(emitter, RCX, at(RIP, (int64_t)emit_here(emitter).address + LEA_LENGTH + JUMP_LENGTH));
    emit_aim(emitter, long_jump(emitter, OP_JUMP), emit_routine(emitter, routines_next_feed_chunk));
    land_here(emitter, has_room);
}

// Returns a register that has this word of the record: its own, or `spare`.
static enum reg fetch(struct emitter *emitter, const uint8_t *sources, unsigned word,
                      enum reg spare)
{
    if (!word)
        return NO_REG;
    if (sources[word] != NO_REGISTER)
        return sources[word];
    borrow(emitter, spare);
    load(emitter, spare, staged(word));
    return spare;
}

// Returns the register that has the address.
static enum reg work_out(struct emitter *emitter, const struct access *access,
                         const uint8_t *sources)
{
    enum reg base = fetch(emitter, sources, access->base, R11);
    enum reg index = fetch(emitter, sources, access->index, base == R11 ? RCX : R11);
    if (base != NO_REG && index == NO_REG && !access->displacement)
        return base;
    borrow(emitter, R11);
    if (base == NO_REG && index == NO_REG)
        load_constant(emitter, R11, access->displacement);
    else
        lea(emitter, R11,
            (struct memory){.base = base,
                            .index = index,
                            .scale_bits = index == NO_REG ? 0 : __builtin_ctz(access->scale),
                            .displacement = access->displacement});
    if (index == RCX)
        load(emitter, RCX, in_lane(LANE_FEED_WORDS));
    return R11;
}

// The tracer's core has the lines ahead, and a store would wait long for each.
static void advance(struct emitter *emitter, int64_t cursor, int64_t size)
{
    enum { NUMBERS_AHEAD = 512, WORDS_AHEAD = 2048 }; // bytes
    with_memory(emitter, NARROW, two_byte(OP_PREFETCH), EXT_FOR_WRITING,
                at(RCX, cursor == LANE_FEED_WORDS ? WORDS_AHEAD : NUMBERS_AHEAD));
    lea(emitter, RCX, at(RCX, size));
    store(emitter, in_lane(cursor), RCX);
}

void emit_feed(struct emitter *emitter, uint32_t number, const struct access *accesses,
               unsigned count, const uint8_t *sources)
{
    borrow(emitter, RCX);
    make_room(emitter);
    if (count) {
        load(emitter, RCX, in_lane(LANE_FEED_WORDS));
        for (int64_t word = 0; word < count; word++)
            store(emitter, at(RCX, word * WORD), work_out(emitter, &accesses[word], sources));
        advance(emitter, LANE_FEED_WORDS, (int64_t)count * WORD);
    }
    load(emitter, RCX, in_lane(LANE_FEED_CURSOR));
    store_32(emitter, at(RCX, 0), number);
    advance(emitter, LANE_FEED_CURSOR, sizeof number);
}
