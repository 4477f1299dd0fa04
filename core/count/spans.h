// Decoded straight-line code. Spans are shared by every process and engine of a run.
#pragma once

#include "arch/instructions.h"
#include "count/address_index.h"
#include "symbols/modules.h"

struct span {
    struct indexed by_start;
    struct place place;
    const uint8_t *bytes;
    const uint8_t *lengths, *relatives; // of each instruction
    uint32_t size, instructions;
    int64_t target; // of a direct branch, jump or call, from the start of the span
    enum ending ending;
    bool exotic;                   // its last instruction is
    bool exclusive;                // any of them is
    bool changeable;               // was decoded from memory that the program can write
    uint8_t flags_read, flags_set; // the flags that it needs on entry, and those it overwrites
    unsigned version;
    struct module *first_version;
    const struct point *point; // at its start, or NULL; see passes.h

    // What was counted.
    int64_t count, returns;
    row_id row;
};

struct spans {
    struct pool pool;
    struct address_index by_start;   // the latest span there
    struct map by_end;               // likewise, for code that is not as its file has it
    struct map by_content;           // spans that have been replaced at their address
    VEC(uint8_t) lengths, relatives; // of the span being decoded

    // If this is set, a span ends before each point, and after an instruction that stands `alone`.
    const struct point *(*point_at)(void *points, struct place place, bool *alone);
    void *points;
};

// Code to decode. `fetch` makes at least `wanted` bytes readable if it can, and says how many are.
struct code_window {
    struct place place;
    size_t size; // a span starts no instruction beyond this
    bool changeable;
    bool pristine; // is as its file has it
    const uint8_t *bytes;
    size_t (*fetch)(struct code_window *window, size_t wanted);
};

// The span that starts the window, or NULL if nothing can be read there.
struct span *spans_find(struct spans *spans, struct code_window *window);

// The rest of a span, after `done` instructions.
struct span *spans_suffix(struct spans *spans, struct span *span, uint32_t done);

void spans_free(struct spans *spans);

// The offset of an instruction, and the number of instructions that end at or before an offset.
uint32_t span_offset(const struct span *span, uint32_t index);
uint32_t span_index(const struct span *span, uint64_t offset);

// Whether it ends in a branch, jump, call or return.
static inline bool span_branches(const struct span *span)
{
    return span->ending != ENDS_NONE && span->ending != ENDS_SYSCALL;
}

static inline bool span_calls(const struct span *span)
{
    return span->ending == ENDS_CALL || span->ending == ENDS_INDIRECT_CALL;
}

static inline uint32_t span_last_length(const struct span *span)
{
    return span->lengths[span->instructions - 1];
}

static inline uint32_t span_last_offset(const struct span *span)
{
    return span->size - span_last_length(span);
}

static inline struct place span_last_place(const struct span *span)
{
    return (struct place){span->place.module, span->place.address + span_last_offset(span)};
}
