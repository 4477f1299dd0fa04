// A thread's stack as the unwinder reads it: a window that moves up as far as it is needed.
#pragma once

#include <string.h>

#include "tracee/mappings.h"

struct stack_memory {
    const uint8_t *bytes;
    remote_address start;
    size_t size;
    // Returns how many bytes it could read. NULL when the window is all there is.
    size_t (*fetch)(void *source, remote_address from, void *to, size_t size);
    void *source;
    bool missed; // a read has failed
};

// Moves the window, if it can move. All moving windows share one buffer.
bool stack_memory_move(struct stack_memory *memory, remote_address address);

static inline bool stack_memory_read(struct stack_memory *memory, remote_address address,
                                     uint64_t *word)
{
    bool inside =
        memory->size >= sizeof *word && address - memory->start <= memory->size - sizeof *word;
    if (!inside && !stack_memory_move(memory, address))
        return false;
    memcpy(word, memory->bytes + (address - memory->start), sizeof *word);
    return true;
}
