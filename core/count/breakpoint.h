// The breakpoints in one address space, for the engine of that name and for roaming.
#pragma once

#include "count/engine.h"

// `original` is the instruction that it replaces. Returns false if the code cannot be written.
bool breakpoint_plant(struct counted_thread *thread, remote_address address,
                      const uint8_t *original);
void breakpoint_lift(struct counted_thread *thread, remote_address address);

bool breakpoint_is_at(const struct counted_thread *thread, remote_address address);
// A thread may have hit one just before it was lifted.
bool breakpoint_has_been_at(const struct counted_thread *thread, remote_address address);
