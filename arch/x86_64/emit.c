// Copied code reaches its lane through %gs, and borrows rcx and r11. It tests for zero with jrcxz,
// which leaves the flags alone.
#include "borrow.h"

const uint64_t emit_reach = UINT64_C(7) << 28;
const uint64_t emit_highest_table = 0x7fff0000; // an absolute address is a signed 32-bit one

extern const uint8_t routines_wrong_return[];

enum { CARRY_FLAG = 1, CACHE_LINE = 64, SITE_SPREAD = 40503 };

void emit_flush(const uint8_t *start, const uint8_t *end)
{
    (void)start, (void)end; // instruction fetch is coherent
}

static void give_back(struct emitter *emitter, enum reg name)
{
    if (emitter->borrowed & 1U << name)
        load(emitter, name, saved(name));
    emitter->borrowed &= ~(1U << name);
}

void emit_give_back(struct emitter *emitter)
{
    give_back(emitter, RCX);
    give_back(emitter, R11);
}

static remote_address operand_address(struct original instruction)
{
    int32_t displacement;
    memcpy(&displacement, instruction.bytes + instruction.relative, sizeof displacement);
    return instruction.address + instruction.length + displacement;
}

static bool reaches(const struct emitter *emitter, remote_address address)
{
    return fits_32((int64_t)(address - emitter->routines.address)) &&
           fits_32((int64_t)(address - relocated_at(emitter, emitter->code.end).address));
}

bool emit_can_move(const struct emitter *emitter, struct original instruction)
{
    return !instruction.relative || reaches(emitter, operand_address(instruction));
}

void emit_copy(struct emitter *emitter, struct original instruction)
{
    uint8_t *copy = emitter->code.next;
    emitter->code.next = mempcpy(copy, instruction.bytes, instruction.length);
    if (instruction.relative) {
        uint32_t displacement = operand_address(instruction) - emit_here(emitter).address;
        memcpy(copy + instruction.relative, &displacement, sizeof displacement);
    }
}

size_t emit_copied_size(struct original instruction)
{
    return instruction.length;
}

void emit_trap(struct emitter *emitter)
{
    put_byte(emitter, BREAKPOINT);
}

void emit_filler(struct emitter *emitter)
{
    put_byte(emitter, OP_NOP);
}

static void add_keeping_flags(struct emitter *emitter, struct memory cell, int32_t amount)
{
    enum reg scratch = emitter->borrowed & 1U << RCX ? RCX : R11;
    borrow(emitter, scratch);
    load(emitter, scratch, cell);
    lea(emitter, scratch, at(scratch, amount));
    store(emitter, cell, scratch);
}

void emit_count(struct emitter *emitter, uint32_t counter, unsigned live_flags)
{
    struct memory cell = in_lane(LANE_COUNTERS + (int64_t)counter * (int)sizeof(uint64_t));
    if (live_flags & ~CARRY_FLAG)
        add_keeping_flags(emitter, cell, 1);
    else
        with_memory(emitter, WIDE, OP_GROUP_5, EXT_INC, cell);
}

static struct memory executed_cell(unsigned turn)
{
    return in_lane(LANE_EXECUTED + turn % EXECUTED_CELLS * (int64_t)sizeof(uint64_t));
}

void emit_add_executed(struct emitter *emitter, int32_t amount, unsigned live_flags)
{
    struct memory cell = executed_cell(emitter->additions++);
    if (live_flags)
        add_keeping_flags(emitter, cell, amount);
    else if (fits_8(amount))
        with_immediate(emitter, WIDE, OP_WITH_SMALL_IMMEDIATE, EXT_ADD, cell, amount, 1);
    else
        with_immediate(emitter, WIDE, OP_WITH_IMMEDIATE, EXT_ADD, cell, amount, 4);
}

void emit_log(struct emitter *emitter, uint32_t number)
{
    borrow(emitter, RCX);
    borrow(emitter, R11);
    load(emitter, R11, emitter->logs_feed ? in_lane(LANE_FEED_CURSOR) : executed_cell(0));
    for (unsigned cell = 1; cell < EXECUTED_CELLS && !emitter->logs_feed; cell++) {
        load(emitter, RCX, executed_cell(cell));
        lea(emitter, R11, (struct memory){.base = R11, .index = RCX});
    }
    load(emitter, RCX, in_lane(LANE_CURSOR));
    store(emitter, at(RCX, 0), R11);
    with_memory(emitter, NARROW, OP_STORE, RSP, at(RCX, 8));
    store_32(emitter, at(RCX, 12), number);
    lea(emitter, RCX, at(RCX, 16));
    store(emitter, in_lane(LANE_CURSOR), RCX);
    keep_low_word(emitter, RCX, RCX);
    emitter->chunk_check = skip_by(emitter, OP_JRCXZ);
}

void emit_countdown(struct emitter *emitter, uint32_t countdown)
{
    struct memory cell = in_lane(LANE_COUNTDOWNS + (int64_t)countdown * (int)sizeof(uint64_t));
    give_back(emitter, R11);
    borrow(emitter, RCX);
    load(emitter, RCX, cell);
    uint8_t *when_zero = skip_by(emitter, OP_JRCXZ);
    lea(emitter, RCX, at(RCX, -1));
    store(emitter, cell, RCX);
    load(emitter, RCX, saved(RCX));
    uint8_t *onward = skip_by(emitter, OP_SHORT_JUMP);
    land_here(emitter, when_zero);
    give_back(emitter, RCX);
    emit_trap(emitter);
    land_here(emitter, onward);
}

bool emit_aim(const struct emitter *emitter, struct jump jump, struct relocated target)
{
    typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned;
    int64_t distance = (int64_t)(target.address - relocated_at(emitter, jump.local).address);
    if (!fits_32(distance))
        return false;
    atomic_signal_fence(memory_order_release);
    *(volatile unaligned *)(jump.local - sizeof(unaligned)) = distance;
    return true;
}

static void jump_to_routine(struct emitter *emitter, const uint8_t *label)
{
    emit_aim(emitter, long_jump(emitter, OP_JUMP), emit_routine(emitter, label));
}

// Nothing falls into this place, so it can take the rare path of the last log record.
static void after_leaving(struct emitter *emitter)
{
    emitter->borrowed = 0;
    if (!emitter->chunk_check)
        return;
    land_here(emitter, emitter->chunk_check);
    lea(emitter, R11, at(RIP, (int64_t)relocated_at(emitter, emitter->chunk_check).address));
    jump_to_routine(emitter, routines_next_chunk);
    emitter->chunk_check = NULL;
}

// A store is seen whole by instruction fetch only within one cache line.
static void align_displacement(struct emitter *emitter, size_t opcode_size)
{
    while ((emit_here(emitter).address + opcode_size) % CACHE_LINE > CACHE_LINE - sizeof(uint32_t))
        emit_filler(emitter);
}

struct jump emit_jump(struct emitter *emitter)
{
    align_displacement(emitter, 1);
    struct jump jump = long_jump(emitter, OP_JUMP);
    after_leaving(emitter);
    return jump;
}

static struct memory literal(struct emitter *emitter, uint64_t value)
{
    struct memory cell = at(RIP, (int64_t)relocated_at(emitter, emitter->literals.next).address);
    emitter->literals.next = mempcpy(emitter->literals.next, &value, sizeof value);
    return cell;
}

void emit_jump_to(struct emitter *emitter, struct relocated target)
{
    int64_t short_distance = (int64_t)(target.address - (emit_here(emitter).address + 2));
    if (fits_8(short_distance)) {
        put_byte(emitter, OP_SHORT_JUMP);
        put_byte(emitter, short_distance);
    } else {
        emit_aim(emitter, long_jump(emitter, OP_JUMP), target);
    }
    after_leaving(emitter);
}

void emit_jump_between(struct emitter *from, struct emitter *to, struct relocated target)
{
    (void)to;
    with_memory(from, NARROW, OP_GROUP_5, EXT_JUMP, literal(from, target.address));
    after_leaving(from);
}

static bool is_prefix(uint8_t byte)
{
    static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x66, 0x67, 0xf2, 0xf3};
    return (byte & 0xf0) == REX || memchr(prefixes, byte, sizeof prefixes);
}

static const uint8_t *opcode_of(struct original instruction)
{
    const uint8_t *byte = instruction.bytes;
    while (is_prefix(*byte))
        byte++;
    return byte;
}

struct jump emit_branch(struct emitter *emitter, struct original branch, bool taken, size_t reach)
{
    (void)reach;
    const uint8_t *opcode = opcode_of(branch);
    if (*opcode < OP_LOOPNE) {
        unsigned condition = opcode[*opcode == TWO_BYTE] & 0xf;
        return long_jump(emitter, two_byte(OP_BRANCH) | (condition ^ !taken));
    }
    // loop and jrcxz have only a short form, and no opposite.
    uint8_t *when_taken = skip_by(emitter, *opcode);
    if (!taken) {
        struct jump jump = long_jump(emitter, OP_JUMP);
        land_here(emitter, when_taken);
        return jump;
    }
    uint8_t *when_not = skip_by(emitter, OP_SHORT_JUMP);
    land_here(emitter, when_taken);
    struct jump jump = long_jump(emitter, OP_JUMP);
    land_here(emitter, when_not);
    return jump;
}

void emit_stub_code(struct emitter *stub, uint32_t site, struct relocated exit)
{
    (void)exit;
    store_32(stub, in_lane(LANE_SITE), site);
    jump_to_routine(stub, routines_link);
}

struct jump emit_call(struct emitter *emitter)
{
    emitter->borrowed = 0;
    return long_jump(emitter, OP_CALL);
}

void emit_drop_return_address(struct emitter *emitter)
{
    lea(emitter, RSP, at(RSP, CALL_PUSHES));
}

void emit_set_return_address(struct emitter *emitter, remote_address address)
{
    if (fits_32((int64_t)address)) {
        put_byte(emitter, OP_PUSH_IMMEDIATE);
        put(emitter, address, 4);
    } else {
        with_memory(emitter, NARROW, OP_GROUP_5, EXT_PUSH, literal(emitter, address));
    }
}

// Sites that share a table are spread apart in it, so a pad need only check the target.
static uint16_t spread(uint32_t site)
{
    return site * SITE_SPREAD;
}

size_t emit_shortcut_index(uint32_t site, remote_address target)
{
    return (uint16_t)(target + spread(site));
}

static struct memory shortcut_slot(struct shortcuts shortcuts)
{
    return (struct memory){
        .base = NO_REG, .index = RCX, .scale_bits = 3, .displacement = (int64_t)shortcuts.table};
}

static int32_t arguments_popped(struct original instruction)
{
    const uint8_t *opcode = opcode_of(instruction);
    return *opcode == OP_RETURN_AND_POP ? opcode[1] | opcode[2] << 8 : 0;
}

// Only `ret` is predicted as a return, so the table stands in for the stack, whose pointer waits in
// rcx. The return address stays on the stack, for the pad to check and pop.
void emit_return(struct emitter *emitter, struct original instruction, struct shortcuts shortcuts,
                 const uint32_t *number)
{
    borrow(emitter, RCX);
    int32_t popped = arguments_popped(instruction);
    if (popped || number)
        load(emitter, RCX, at(RSP, 0));
    if (popped) {
        store(emitter, at(RSP, popped), RCX);
        lea(emitter, RSP, at(RSP, popped));
    }
    if (number)
        emit_log(emitter, *number);
    give_back(emitter, R11);
    with_memory(emitter, NARROW, two_byte(OP_LOAD_WORD), RCX, at(RSP, 0));
    lea(emitter, RCX, shortcut_slot(shortcuts));
    with_registers(emitter, WIDE, OP_EXCHANGE, RSP, RCX);
    put_byte(emitter, OP_RETURN);
    after_leaving(emitter);
}

// Re-encodes the operand of `jmp *` or `call *` as the source of a load into r11.
static void load_target(struct emitter *emitter, struct original instruction)
{
    const uint8_t *opcode = opcode_of(instruction);
    size_t prefixes = opcode - instruction.bytes;
    uint8_t rex = prefixes && (opcode[-1] & 0xf0) == REX ? opcode[-1] : 0;
    if (memchr(instruction.bytes, PREFIX_FS, prefixes))
        put_byte(emitter, PREFIX_FS);
    if (instruction.relative)
        return load(emitter, R11, at(RIP, (int64_t)operand_address(instruction)));
    put_opcode(emitter, REX_W | REX_R | (rex & (REX_X | REX_B)), OP_LOAD);
    put_byte(emitter, (opcode[1] & ~(7 << 3)) | (R11 & 7) << 3);
    emitter->code.next = mempcpy(emitter->code.next, opcode + 2, instruction.length - prefixes - 2);
}

void emit_indirect_target(struct emitter *emitter, struct original instruction)
{
    borrow(emitter, RCX);
    borrow(emitter, R11);
    load_target(emitter, instruction);
}

void emit_indirect_jump(struct emitter *emitter, struct shortcuts shortcuts)
{
    store_32(emitter, in_lane(LANE_SITE), shortcuts.site);
    with_memory(emitter, NARROW, OP_LEA, RCX, at(R11, spread(shortcuts.site)));
    keep_low_word(emitter, RCX, RCX);
    with_memory(emitter, NARROW, OP_GROUP_5, EXT_JUMP, shortcut_slot(shortcuts));
    after_leaving(emitter);
}

void emit_undo(const struct original *instruction, const struct lane_memory *lane,
               struct registers *registers)
{
    enum ending ending = instruction
                             ? instruction_decode(instruction->bytes, instruction->length).ending
                             : ENDS_NONE;
    if (!instruction)
        registers->user.rax = lane->saved[SAVED_RAX / sizeof *lane->saved];
    if (ending == ENDS_INDIRECT_CALL || ending == ENDS_INDIRECT_JUMP)
        registers->user.r11 = lane->saved[SAVED_R11 / sizeof *lane->saved];
    if (ending == ENDS_RETURN)
        registers->user.rcx = lane->saved[SAVED_RCX / sizeof *lane->saved];
}

void emit_pad(struct emitter *emitter, uint32_t site, remote_address target)
{
    bool for_return = site == RETURN_SITE;
    if (for_return) { // the shortcut has vouched for the low 16 bits
        with_registers(emitter, WIDE, OP_LOAD, RSP, RCX);
        with_memory(emitter, NARROW, OP_LOAD, RCX, at(RSP, 2));
        with_memory(emitter, NARROW, OP_LEA, RCX,
                    at(RCX, (int32_t)(0 - (target >> SHORTCUT_BITS))));
    } else if (fits_32((int64_t)target)) {
        lea(emitter, RCX, at(R11, -(int64_t)target));
    } else {
        load_constant(emitter, RCX, -target);
        lea(emitter, RCX, (struct memory){.base = RCX, .index = R11});
    }
    uint8_t *match = skip_by(emitter, OP_JRCXZ);
    jump_to_routine(emitter, for_return ? routines_wrong_return : routines_find);
    land_here(emitter, match);
    if (for_return)
        lea(emitter, RSP, at(RSP, CALL_PUSHES));
    emitter->borrowed = 1U << RCX | (for_return ? 0 : 1U << R11);
}

uint64_t emit_clock(void)
{
    return __builtin_ia32_rdtsc();
}

static void note_call(struct emitter *emitter)
{
    store(emitter, in_lane(LANE_CALL_VALUE), RAX);
    lea(emitter, RCX, at(RDX, 0));
    put_opcode(emitter, 0, two_byte(OP_READ_CLOCK));
    with_memory(emitter, NARROW, OP_STORE, RAX, in_lane(LANE_CALL_TIME));
    with_memory(emitter, NARROW, OP_STORE, RDX, in_lane(LANE_CALL_TIME + sizeof(uint32_t)));
    lea(emitter, RDX, at(RCX, 0));
    load(emitter, RAX, in_lane(LANE_CALL_VALUE));
}

// A system call overwrites rcx anyway.
struct relocated emit_syscall(struct emitter *emitter, struct original instruction)
{
    struct memory interest = at(RCX, LANE_SYSCALLS);
    interest.in_lane = true;
    note_call(emitter);
    keep_low_word(emitter, RCX, RAX);
    with_memory(emitter, NARROW, two_byte(OP_LOAD_BYTE), RCX, interest);
    uint8_t *unwatched = skip_by(emitter, OP_JRCXZ);
    emit_trap(emitter);
    land_here(emitter, unwatched);

    struct relocated call = emit_here(emitter);
    const uint8_t *opcode = instruction.bytes + instruction.length - SYSCALL_LENGTH;
    emitter->code.next = mempcpy(emitter->code.next, opcode, SYSCALL_LENGTH);
    load_constant(emitter, RCX, instruction.address + instruction.length);
    return call;
}

bool emit_can_guard(const struct emitter *emitter, remote_address address, size_t size)
{
    return reaches(emitter, address) && reaches(emitter, address + size);
}

static void restore_flags(struct emitter *emitter)
{
    put_byte(emitter, OP_ADD_AL);
    put_byte(emitter, INT8_MAX); // overflows if al is 1
    put_byte(emitter, OP_SAHF);
}

// A mismatch hops from one `jne` to the next, so that there is a single way out.
struct jump emit_guard(struct emitter *emitter, remote_address address, const uint8_t *bytes,
                       size_t size, unsigned live_flags)
{
    store(emitter, in_lane(SAVED_RAX), RAX);
    put_byte(emitter, OP_LAHF);
    with_registers(emitter, NARROW, two_byte(OP_SETO), 0, RAX);
    size_t width = size < sizeof(int32_t) ? 1 : sizeof(int32_t);
    for (size_t next = 0; next < size; next += width) {
        size_t offset = next + width > size ? size - width : next;
        uint8_t *mismatch = next ? skip_by(emitter, OP_SHORT_BRANCH | CONDITION_NOT_EQUAL) : NULL;
        int32_t expected = 0;
        memcpy(&expected, bytes + offset, width);
        with_immediate(emitter, NARROW, width == 1 ? OP_BYTE_WITH_IMMEDIATE : OP_WITH_IMMEDIATE,
                       EXT_CMP, at(RIP, (int64_t)(address + offset)), expected, width);
        if (mismatch)
            land_here(emitter, mismatch);
    }
    struct jump changed = long_jump(emitter, two_byte(OP_BRANCH) | CONDITION_NOT_EQUAL);
    if (live_flags)
        restore_flags(emitter);
    load(emitter, RAX, in_lane(SAVED_RAX));
    return changed;
}

void emit_guard_failed(struct emitter *emitter)
{
    restore_flags(emitter);
    load(emitter, RAX, in_lane(SAVED_RAX));
}
