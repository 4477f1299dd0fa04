// Writes the code by which a copied block feeds the simulator. It keeps the flags,
// and may borrow registers until emit_give_back.
#pragma once

#include "arch/accesses.h"
#include "arch/emit.h"

enum { MOST_FEED_BYTES = 2048 }; // that this adds to a block

extern const uint8_t routines_next_feed_chunk[];

// Whether emit_feed can take this register's value from the register itself.
bool emit_can_record(uint8_t name);
// Puts a register by in the lane, for this word of the record and any that it needs after it.
void emit_stage(struct emitter *emitter, uint8_t name, unsigned word);
// Feeds a passage's number, and the addresses of these accesses. Their `base` and `index` are words
// of the record, or 0. `sources` gives the register for each word, or NO_REGISTER where it is
// staged. All this counts from the last instruction on.
void emit_feed(struct emitter *emitter, uint32_t number, const struct access *accesses,
               unsigned count, const uint8_t *sources);
