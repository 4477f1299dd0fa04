// Copied code may borrow rcx and r11.
#pragma once

#include "encode.h"
#include "saved.h"

static inline struct memory saved(enum reg name)
{
    return in_lane(name == RCX ? SAVED_RCX : SAVED_R11);
}

static inline void borrow(struct emitter *emitter, enum reg name)
{
    if (!(emitter->borrowed & 1U << name))
        store(emitter, saved(name), name);
    emitter->borrowed |= 1U << name;
}
