#include "sample/stack_memory.h"

#include <sys/param.h>

// Most stacks are shallow, so the window starts small and doubles.
enum { SMALLEST_WINDOW = 4 << 10, LARGEST_WINDOW = 128 << 10 };
// A frame's saved registers lie just below its return address, and are read after it.
enum { LOOK_BACK = 256 };

bool stack_memory_move(struct stack_memory *memory, remote_address address)
{
    static uint8_t buffer[LARGEST_WINDOW];
    if (memory->fetch) {
        size_t wanted = MIN(MAX(memory->size * 2, SMALLEST_WINDOW), LARGEST_WINDOW);
        size_t back = MIN(address % SMALLEST_WINDOW, LOOK_BACK); // within the page
        memory->bytes = buffer;
        memory->start = address - back;
        memory->size = memory->fetch(memory->source, memory->start, buffer, wanted);
        if (memory->size >= back + sizeof(uint64_t))
            return true;
    }
    memory->missed = true;
    return false;
}
