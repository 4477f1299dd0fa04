// Runs in the program: finds the thread's memory, and calls the clients' stubs.
#include "probe/stub_runtime.h"

#include <unwind.h>

// The copy lies at the same offset in its page as the original, so PC-relative addresses hold.
STUB_INLINE struct thread_header *find_memory(void)
{
    const struct thread_entry *table = (void *)stub_thread_table;
    if (!table)
        return NULL;
    uint64_t key;
    void *memory = stub_thread_memory(&key);
    for (size_t index = thread_table_start(key); !memory; index = (index + 1) % THREAD_TABLE_SIZE) {
        uint64_t found = table[index].key;
        if (found == key + 1)
            memory = (void *)table[index].memory;
        if (!found || (found == key + 1 && !memory))
            return stub_introduce(key);
    }
    return memory;
}

STUB_INLINE void call(uint64_t stub, struct thread_header *header, struct stub_frame *frame,
                      const struct detour *detour)
{
    if (stub)
        ((stub_function *)stub)((char *)header + detour->memory_offset, frame, detour->argument);
}

STUB void stub_run_redirected(struct stub_frame *frame, const struct detour *detour)
{
    struct thread_header *header = find_memory();
    frame->stops = false;
    if (header)
        call(detour->before, header, frame, detour);
}

STUB void stub_run_before(struct stub_frame *frame, const struct detour *detour)
{
    struct thread_header *header = find_memory();
    if (!header)
        return;
    // One that is further down the stack was left by a longjmp.
    frame->enclosing = header->innermost > frame ? header->innermost : NULL;
    frame->detour = detour;
    if (!detour->unlisted)
        header->innermost = frame;
    call(detour->before, header, frame, detour);
}

STUB void stub_run_after(struct stub_frame *frame, const struct detour *detour)
{
    struct thread_header *header = find_memory();
    if (!header)
        return;
    call(detour->after, header, frame, detour);
    if (!detour->unlisted)
        header->innermost = frame->enclosing;
}

STUB void stub_do_nothing(void)
{
}

// An exception is passing through the innermost wrapper.
STUB int stub_personality(int version, int actions)
{
    (void)version;
    struct thread_header *header = find_memory();
    struct stub_frame *frame = header ? header->innermost : NULL;
    if (actions & _UA_CLEANUP_PHASE && frame) {
        frame->result = 0;
        stub_run_after(frame, frame->detour);
    }
    return _URC_CONTINUE_UNWIND;
}

STUB void stub_find_unwind_entry(void *memory, struct stub_frame *frame, uint64_t argument)
{
    (void)memory, (void)argument;
    if (frame->arguments[0] != (uintptr_t)wrap_return - 1)
        return;
    struct {
        const void *text, *data, *function;
    } *bases = (void *)frame->arguments[1];
    bases->text = bases->data = NULL;
    bases->function = wrap_call;
    frame->result = (uintptr_t)wrap_unwind_entry;
}
