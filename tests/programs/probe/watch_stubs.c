#include "watch.h"

STUB void count_call(void *memory, struct stub_frame *frame, uint64_t argument)
{
    (void)argument;
    struct seen *seen = memory;
    seen->calls++;
    seen->arguments += frame->arguments[0];
    if (!seen->depth++)
        stub_ask(memory);
}

STUB void count_result(void *memory, struct stub_frame *frame, uint64_t argument)
{
    (void)argument;
    struct seen *seen = memory;
    seen->results += frame->result;
    seen->depth--;
}

STUB void stop_at_odd(void *memory, struct stub_frame *frame, uint64_t argument)
{
    (void)memory, (void)argument;
    frame->stops = frame->arguments[0] % 2;
}
