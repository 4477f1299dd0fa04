// Copied code may borrow x16 and x17, always together.
#pragma once

#include "encode.h"
#include "saved.h"

static inline void borrow(struct emitter *emitter)
{
    if (!emitter->borrowed)
        move_x16_x17(emitter, false, SAVED_X16_X17);
    emitter->borrowed = true;
}

// Returns a register that has the program's value of `name`: itself, or `spare`.
static inline unsigned fetch(struct emitter *emitter, unsigned name, unsigned spare)
{
    if (name != LANE && name != X16 && name != X17)
        return name;
    load(emitter, spare, LANE,
         name == LANE ? LANE_PROGRAM_VALUE : SAVED_X16_X17 + (name - X16) * 8);
    return spare;
}
