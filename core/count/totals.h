// Instructions beneath each call: the kinds of transfer between functions, and their sums.
#pragma once

#include "count/tally.h"

// A row of the `totals` table.
struct total {
    struct total *outer; // NULL if it is unknown
    struct call *call;   // NULL in a function's `none`
    uint64_t beneath;
    uint64_t own;           // in the caller itself, while this was its innermost open call
    uint64_t own_passed_on; // to the true outer calls, where they are unknown
    row_id row;
};

// Functions and calls carry the state of one call stack at a time, the mounted one, so that
// following a transfer takes no look-up.
struct function {
    struct total *open; // its innermost call that is being added up, or else `none`
    struct total none;
};

// An edge that calls, or leaves its function.
struct call {
    struct total *recent; // or its callee's `none`
    struct function *callee;
    bool open;
    bool to_entry;
    struct edge *edge;
};

enum transfer_kind { TRANSFER_UNSEEN, TRANSFER_CALL, TRANSFER_JUMP, TRANSFER_RETURN };

struct transfer_type {
    struct function *function; // that makes it; NULL in code without known bounds
    struct call *call;
    int32_t executed_bias;
    int16_t sp_bias;
    uint8_t kind;
};

struct transfer_source {
    const struct span *from;
    struct place to;
};

struct totals {
    struct tally *tally;
    struct pool pool;
    struct map functions, calls, numbers, rows_by_outer;
    VEC(struct total *) rows;
    VEC(struct transfer_type) types;
    VEC(struct transfer_source) sources; // most types never occur, so they are worked out late

    struct call_stack *mounted;
};

// Fills the `totals` table, after tally_save.
void totals_save(struct totals *totals, struct profile *profile);
void totals_free(struct totals *totals);

// Whether totals must hear of it when control goes from the end of a span to this place.
bool totals_must_hear(const struct span *from, struct place to);

// Numbers a kind of transfer, for the records below. `to` means nothing for a return.
// Records of it will be `executed_bias` and `sp_bias` short of the truth; see call_stack.h.
uint32_t totals_register(struct totals *totals, const struct span *from, struct place to,
                         int32_t executed_bias, int32_t sp_bias);
// The same, for an engine that reports true values, and does not keep the number.
uint32_t totals_number(struct totals *totals, const struct span *from, struct place to);

void totals_work_out_type(struct totals *totals, uint32_t number);
// Stands for code that no call has led to.
struct function *totals_nowhere(struct totals *totals);
struct total *totals_row(struct totals *totals, struct total *outer, struct call *call);
