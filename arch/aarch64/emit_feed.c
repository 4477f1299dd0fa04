// The feed is written through x16, and addresses are worked out in x17.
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

// The second byte of the cursor is zero only when the chunk is full.
static void make_room(struct emitter *emitter)
{
    enum { WORDS_TO_RESUME = 3 };
    load_byte(emitter, X16, LANE, LANE_FEED_CURSOR + 1);
    struct jump has_room = open_branch(emitter, OP_CBNZ | X16);
    load_near_address(emitter, X17, emit_here(emitter).address + (uint64_t)WORDS_TO_RESUME * WORD);
    emit_aim(emitter, open_branch(emitter, OP_B), emit_routine(emitter, routines_next_feed_chunk));
    land_here(emitter, has_room);
}

// Returns a register that has this word of the record: its own, or `spare`.
static unsigned fetch_word(struct emitter *emitter, const uint8_t *sources, unsigned word,
                           unsigned spare)
{
    if (sources[word] != NO_REGISTER)
        return sources[word];
    load(emitter, spare, LANE, LANE_STAGE + word * DOUBLE);
    return spare;
}

// Returns the register that has the address.
static unsigned work_out(struct emitter *emitter, const struct access *access,
                         const uint8_t *sources)
{
    if (!access->base) {
        load_constant(emitter, X17, access->displacement);
        return X17;
    }
    unsigned sum = fetch_word(emitter, sources, access->base, X17);
    if (access->index) {
        unsigned index = fetch_word(emitter, sources, access->index, sum == X17 ? X16 : X17);
        add_extended(emitter, X17, sum, index, access->index_bits == 64, access->index_signed,
                     __builtin_ctz(access->scale));
        sum = X17;
        if (index == X16)
            load(emitter, X16, LANE, LANE_FEED_WORDS);
    }
    if (!access->displacement)
        return sum;
    add(emitter, X17, sum, access->displacement);
    return X17;
}

static void advance(struct emitter *emitter, unsigned cursor, int64_t size)
{
    add(emitter, X16, X16, size);
    store(emitter, X16, LANE, cursor);
}

void emit_feed(struct emitter *emitter, uint32_t number, const struct access *accesses,
               unsigned count, const uint8_t *sources)
{
    borrow(emitter);
    make_room(emitter);
    if (count) {
        load(emitter, X16, LANE, LANE_FEED_WORDS);
        for (unsigned word = 0; word < count; word++)
            store(emitter, work_out(emitter, &accesses[word], sources), X16, word * DOUBLE);
        advance(emitter, LANE_FEED_WORDS, (int64_t)count * DOUBLE);
    }
    load(emitter, X16, LANE, LANE_FEED_CURSOR);
    load_constant(emitter, X17, number);
    store_32(emitter, X17, X16, 0);
    advance(emitter, LANE_FEED_CURSOR, sizeof number);
}
