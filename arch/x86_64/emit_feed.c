// A record is written through rcx, and staged words are copied through r11.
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

// The second byte of the cursor is zero only in the margin after a chunk.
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

void emit_record(struct emitter *emitter, uint32_t header, const uint8_t *sources, unsigned words)
{
    borrow(emitter, RCX);
    make_room(emitter);
    load(emitter, RCX, in_lane(LANE_FEED_CURSOR));
    with_immediate(emitter, WIDE, OP_STORE_IMMEDIATE, 0, at(RCX, 0), (int32_t)header, 4);
    for (unsigned word = 1; word < words; word++) {
        if (sources[word] == NO_REGISTER) {
            borrow(emitter, R11);
            load(emitter, R11, staged(word));
        }
        store(emitter, at(RCX, (int64_t)word * WORD),
              sources[word] == NO_REGISTER ? R11 : sources[word]);
    }
    lea(emitter, RCX, at(RCX, (int64_t)words * WORD));
    store(emitter, in_lane(LANE_FEED_CURSOR), RCX);
}
