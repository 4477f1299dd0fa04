// Writes the code by which a copied block adds a record to its thread's feed. It keeps the flags,
// and may borrow registers until emit_give_back.
#pragma once

#include "arch/accesses.h"
#include "arch/emit.h"

enum { MOST_FEED_BYTES = 1024 }; // that this adds to a block

extern const uint8_t routines_next_feed_chunk[];

// Whether emit_record can take this register's value from the register itself.
bool emit_can_record(uint8_t name);
// Puts a register by in the lane, for this word of the record and any that it needs after it.
void emit_stage(struct emitter *emitter, uint8_t name, unsigned word);
// `sources` gives the register for each word after the header, or NO_REGISTER where it is staged.
// The record counts from the last instruction on.
void emit_record(struct emitter *emitter, uint32_t header, const uint8_t *sources, unsigned words);
