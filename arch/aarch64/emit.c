// Copied code reaches its lane through x18, whose own value stays in the lane. It borrows x16 and
// x17, always together, and never touches the flags.
#include "borrow.h"
#include "probe/stub.h"

const uint64_t emit_reach = UINT64_C(7) << 28;
const uint64_t emit_highest_table = 0x7ff00000; // one movz must give its address

enum { LARGEST_OFFSET = LOW_12 * 8, OPPOSITE_TEST = 1 << 24 };

void emit_flush(const uint8_t *start, const uint8_t *end)
{
    __builtin___clear_cache((char *)start, (char *)end);
}

void emit_give_back(struct emitter *emitter)
{
    if (emitter->borrowed)
        move_x16_x17(emitter, true, SAVED_X16_X17);
    emitter->borrowed = false;
}

void emit_trap(struct emitter *emitter)
{
    put(emitter, BREAKPOINT);
}

void emit_filler(struct emitter *emitter)
{
    put(emitter, OP_NOP);
}

static void add_to_cell(struct emitter *emitter, uint64_t offset, int32_t amount)
{
    borrow(emitter);
    unsigned base = offset > LARGEST_OFFSET ? X17 : LANE;
    if (base == X17) {
        add(emitter, X17, LANE, (int64_t)(offset & ~(uint64_t)LOW_12));
        offset &= LOW_12;
    }
    load(emitter, X16, base, offset);
    add(emitter, X16, X16, amount);
    store(emitter, X16, base, offset);
}

void emit_count(struct emitter *emitter, uint32_t counter, unsigned live_flags)
{
    (void)live_flags;
    add_to_cell(emitter, LANE_COUNTERS + counter * sizeof(uint64_t), 1);
}

void emit_add_executed(struct emitter *emitter, int32_t amount, unsigned live_flags)
{
    (void)live_flags;
    add_to_cell(emitter, LANE_EXECUTED, amount);
}

void emit_log(struct emitter *emitter, uint32_t number)
{
    borrow(emitter);
    load(emitter, X16, LANE, LANE_CURSOR);
    load(emitter, X17, LANE, emitter->logs_feed ? LANE_FEED_CURSOR : LANE_EXECUTED);
    store(emitter, X17, X16, 0);
    add(emitter, X17, SP, 0);
    set_quarter(emitter, X17, 2, number, true);
    set_quarter(emitter, X17, 3, number >> 16, true);
    store(emitter, X17, X16, 8);
    add(emitter, X16, X16, 16);
    if (emitter->orders_log)
        put(emitter, OP_ORDER_STORES);
    store(emitter, X16, LANE, LANE_CURSOR);
    extract_16(emitter, X16, X16, 0);
    emitter->chunk_check = open_branch(emitter, OP_CBZ | X16).local;
}

void emit_countdown(struct emitter *emitter, uint32_t countdown)
{
    uint64_t offset = LANE_COUNTDOWNS + countdown * sizeof(uint64_t);
    borrow(emitter);
    add(emitter, X17, LANE, (int64_t)(offset & ~(uint64_t)LOW_12));
    load(emitter, X16, X17, offset & LOW_12);
    struct jump when_zero = open_branch(emitter, OP_CBZ | X16);
    add(emitter, X16, X16, -1);
    store(emitter, X16, X17, offset & LOW_12);
    move_x16_x17(emitter, true, SAVED_X16_X17);
    struct jump onward = open_branch(emitter, OP_B);
    land_here(emitter, when_zero);
    emit_give_back(emitter);
    emit_trap(emitter);
    land_here(emitter, onward);
}

bool emit_aim(const struct emitter *emitter, struct jump jump, struct relocated target)
{
    uint32_t word = word_at(jump.local);
    int width = offset_width(word), low = is_direct_branch(word) ? 0 : 5;
    int64_t words = (int64_t)(target.address - relocated_at(emitter, jump.local).address) / WORD;
    if (!fits(words, width))
        return false;
    uint32_t mask = ((1U << width) - 1) << low;
    atomic_store_explicit((_Atomic uint32_t *)jump.local,
                          (word & ~mask) | ((uint32_t)words << low & mask), memory_order_release);
    return true;
}

static void jump_to_routine(struct emitter *emitter, const uint8_t *label)
{
    emit_aim(emitter, open_branch(emitter, OP_B), emit_routine(emitter, label));
}

// Nothing falls into this place, so it can take the rare path of the last log record.
static void after_leaving(struct emitter *emitter)
{
    emitter->borrowed = false;
    if (!emitter->chunk_check)
        return;
    land_here(emitter, (struct jump){emitter->chunk_check});
    load_near_address(emitter, X17, relocated_at(emitter, emitter->chunk_check + WORD).address);
    jump_to_routine(emitter, routines_next_chunk);
    emitter->chunk_check = NULL;
}

struct jump emit_jump(struct emitter *emitter)
{
    struct jump jump = open_branch(emitter, OP_B);
    after_leaving(emitter);
    return jump;
}

void emit_jump_to(struct emitter *emitter, struct relocated target)
{
    CHECK(emit_aim(emitter, emit_jump(emitter), target));
}

// Only a register can lead that far, and it has to be restored at the other end.
void emit_jump_between(struct emitter *from, struct emitter *to, struct relocated target)
{
    borrow(from);
    load_constant(from, X17, emit_here(to).address);
    branch_to_register(from, X17);
    after_leaving(from);
    to->borrowed = true;
    emit_give_back(to);
    emit_jump_to(to, target);
}

static uint32_t opposite(uint32_t branch)
{
    return branch ^ (is_flag_branch(branch) ? 1 : OPPOSITE_TEST);
}

// For a test that cannot jump there itself: too far, or with registers to give back either way.
static struct jump jump_unless(struct emitter *emitter, uint32_t test)
{
    unsigned borrowed = emitter->borrowed;
    struct jump skip = open_branch(emitter, test);
    emit_give_back(emitter);
    struct jump jump = open_branch(emitter, OP_B);
    land_here(emitter, skip);
    emitter->borrowed = borrowed;
    emit_give_back(emitter);
    return jump;
}

struct jump emit_branch(struct emitter *emitter, struct original branch, bool taken, size_t reach)
{
    uint32_t word = taken ? word_at(branch.bytes) : opposite(word_at(branch.bytes));
    if (!is_flag_branch(word) && field_d(word) == LANE) {
        borrow(emitter);
        load(emitter, X16, LANE, LANE_PROGRAM_VALUE);
        return jump_unless(emitter, opposite(word - LANE + X16));
    }
    return fits((int64_t)reach / WORD, offset_width(word)) ? open_branch(emitter, word)
                                                           : jump_unless(emitter, opposite(word));
}

// No register is free to jump to the answer with, so the stub tries the link's own jump again.
void emit_stub_code(struct emitter *stub, uint32_t site, struct relocated exit)
{
    enum { WORDS_TO_RETRY = 3 };
    borrow(stub);
    set_quarter(stub, X16, 0, site, false);
    set_quarter(stub, X16, 1, site >> 16, true);
    load_near_address(stub, X17, emit_here(stub).address + (uint64_t)WORDS_TO_RETRY * WORD);
    jump_to_routine(stub, routines_link);
    emit_give_back(stub);
    emit_jump_to(stub, exit);
}

static void load_address(struct emitter *emitter, unsigned to, uint64_t address)
{
    if (is_near(emitter, address))
        load_near_address(emitter, to, address);
    else
        load_constant(emitter, to, address);
}

struct jump emit_call(struct emitter *emitter)
{
    emitter->borrowed = false;
    return open_branch(emitter, OP_BL);
}

void emit_drop_return_address(struct emitter *emitter)
{
    (void)emitter; // it is only in a register
}

void emit_set_return_address(struct emitter *emitter, remote_address address)
{
    load_address(emitter, LINK_REGISTER, address);
}

// Puts the target in the lane, and returns a register other than x17 that has it too.
static unsigned save_target(struct emitter *emitter, struct original instruction)
{
    struct register_branch branch = register_branch_of(word_at(instruction.bytes));
    borrow(emitter);
    unsigned target = branch.target == X16 ? X16 : fetch(emitter, branch.target, X16);
    if (branch.authenticates) {
        move(emitter, X16, target);
        target = X16;
        authenticate(emitter, X16, branch.key_b,
                     branch.modifier < 0 ? -1 : (int)fetch(emitter, branch.modifier, X17));
    }
    store(emitter, target, LANE, LANE_TARGET);
    return target;
}

size_t emit_shortcut_index(uint32_t site, remote_address target)
{
    return (uint16_t)(site + target / WORD);
}

static void take_shortcut(struct emitter *emitter, struct shortcuts shortcuts)
{
    load_constant(emitter, X17, shortcuts.table);
    load_element(emitter, X17, X17, X16);
    (shortcuts.site == RETURN_SITE ? return_to_register : branch_to_register)(emitter, X17);
    after_leaving(emitter);
}

void emit_return(struct emitter *emitter, struct original instruction, struct shortcuts shortcuts,
                 const uint32_t *number)
{
    unsigned target = save_target(emitter, instruction);
    if (number)
        emit_log(emitter, *number);
    if (number && target == X16)
        load(emitter, X16, LANE, LANE_TARGET);
    extract_16(emitter, X16, target, 2);
    take_shortcut(emitter, shortcuts);
}

void emit_indirect_target(struct emitter *emitter, struct original instruction)
{
    unsigned target = save_target(emitter, instruction);
    if (target != X16)
        move(emitter, X16, target);
}

void emit_indirect_jump(struct emitter *emitter, struct shortcuts shortcuts)
{
    load_constant(emitter, X17, shortcuts.site);
    store_32(emitter, X17, LANE, LANE_SITE);
    add_shifted_right(emitter, X16, X17, X16, 2);
    extract_16(emitter, X16, X16, 0);
    take_shortcut(emitter, shortcuts);
}

void emit_pad(struct emitter *emitter, uint32_t site, remote_address target)
{
    load(emitter, X16, LANE, LANE_TARGET);
    load_address(emitter, X17, target);
    exclusive_or(emitter, X16, X16, X17);
    struct jump match = open_branch(emitter, OP_CBZ | X16);
    jump_to_routine(emitter, site == RETURN_SITE ? routines_find_return : routines_find);
    land_here(emitter, match);
    emitter->borrowed = true;
}

uint64_t emit_clock(void)
{
    return stub_clock();
}

struct relocated emit_syscall(struct emitter *emitter, struct original instruction)
{
    enum { NUMBER_REGISTER = 8 };
    borrow(emitter);
    store(emitter, 0, LANE, LANE_CALL_VALUE);
    put(emitter, OP_READ_CLOCK | X16);
    store(emitter, X16, LANE, LANE_CALL_TIME);
    extract_16(emitter, X16, NUMBER_REGISTER, 0);
    add_shifted_right(emitter, X16, LANE, X16, 0);
    load_byte(emitter, X16, X16, LANE_SYSCALLS);
    struct jump unwatched = open_branch(emitter, OP_CBZ | X16);
    emit_give_back(emitter);
    emit_trap(emitter);
    land_here(emitter, unwatched);
    emitter->borrowed = true;
    emit_give_back(emitter);

    struct relocated call = emit_here(emitter);
    put(emitter, word_at(instruction.bytes));
    emit_filler(emitter); // so that the place just after the call belongs to this block
    return call;
}

bool emit_can_guard(const struct emitter *emitter, remote_address address, size_t size)
{
    return is_near(emitter, address) && is_near(emitter, address + size);
}

// A mismatch hops from one cbnz to the next, so that there is a single way out.
struct jump emit_guard(struct emitter *emitter, remote_address address, const uint8_t *bytes,
                       size_t size, unsigned live_flags)
{
    (void)live_flags;
    borrow(emitter);
    for (size_t offset = 0; offset < size; offset += WORD) {
        struct jump mismatch = offset ? open_branch(emitter, OP_CBNZ | X16) : (struct jump){0};
        load_page(emitter, X16, address + offset);
        load_32(emitter, X16, X16, (address + offset) & LOW_12);
        load_constant(emitter, X17, word_at(bytes + offset));
        exclusive_or(emitter, X16, X16, X17);
        if (mismatch.local)
            land_here(emitter, mismatch);
    }
    return jump_unless(emitter, OP_CBZ | X16);
}

void emit_guard_failed(struct emitter *emitter)
{
    (void)emitter;
}
