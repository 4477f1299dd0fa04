// A record is written through x16, and staged words are copied through x17.
#include "arch/emit_feed.h"

#include "borrow.h"

enum { DOUBLE = sizeof(uint64_t) };

bool emit_can_record(uint8_t name)
{
    return name != X16 && name != X17 && name != LANE && name != SP;
}

void emit_stage(struct emitter *emitter, uint8_t name, unsigned word)
{
    if (!emit_can_record(name))
        borrow(emitter);
    if (name == SP)
        add(emitter, X17, SP, 0);
    store(emitter, name == SP ? X17 : fetch(emitter, name, X17), LANE, LANE_STAGE + word * DOUBLE);
}

// The second byte of the cursor is zero only in the margin after a chunk.
static void make_room(struct emitter *emitter)
{
    enum { WORDS_TO_RESUME = 3 };
    load_byte(emitter, X16, LANE, LANE_FEED_CURSOR + 1);
    struct jump has_room = open_branch(emitter, OP_CBNZ | X16);
    load_near_address(emitter, X17, emit_here(emitter).address + (uint64_t)WORDS_TO_RESUME * WORD);
    emit_aim(emitter, open_branch(emitter, OP_B), emit_routine(emitter, routines_next_feed_chunk));
    land_here(emitter, has_room);
}

void emit_record(struct emitter *emitter, uint32_t header, const uint8_t *sources, unsigned words)
{
    borrow(emitter);
    make_room(emitter);
    load(emitter, X16, LANE, LANE_FEED_CURSOR);
    load_constant(emitter, X17, header);
    store(emitter, X17, X16, 0);
    for (unsigned word = 1; word < words; word++) {
        if (sources[word] == NO_REGISTER)
            load(emitter, X17, LANE, LANE_STAGE + word * DOUBLE);
        store(emitter, sources[word] == NO_REGISTER ? X17 : sources[word], X16, word * DOUBLE);
    }
    add(emitter, X16, X16, (int64_t)words * DOUBLE);
    store(emitter, X16, LANE, LANE_FEED_CURSOR);
}
