#include "features/values.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "arch/sampling.h"

enum { WORD_BITS = 64, CHUNK_SIZE = 1 << 16 };

// To read a page is to fault it in, and the program would be spared that fault.
static bool may_read(const struct view *view, remote_address start, size_t size)
{
    enum { PRESENT_BIT = 63 };
    if (view->page_map < 0)
        return true;
    uint64_t page_size = sysconf(_SC_PAGESIZE), state;
    for (uint64_t page = start / page_size; page <= (start + size - 1) / page_size; page++)
        if (pread(view->page_map, &state, sizeof state, (off_t)(page * sizeof state)) <= 0 ||
            !(state >> PRESENT_BIT))
            return false;
    return true;
}

static bool fetch(struct view *view, remote_address from, void *to, size_t size)
{
    return from >= BLOCK_SIZE && may_read(view, from, size) &&
           thread_read(view->thread, from, to, size) == size;
}

bool view_read(struct view *view, struct location from, void *to, size_t size)
{
    if (from.held) {
        if (from.address > HELD_SIZE || size > HELD_SIZE - from.address ||
            memchr(from.held->known + from.address, false, size))
            return false;
        memcpy(to, from.held->bytes + from.address, size);
        return true;
    }
    size_t skip = from.address % BLOCK_SIZE;
    remote_address start = from.address - skip;
    if (skip + size > BLOCK_SIZE || !start)
        return fetch(view, from.address, to, size);
    struct block_copy *block = &view->blocks[start / BLOCK_SIZE % BLOCK_COUNT];
    if (block->start != start)
        block->start = fetch(view, start, block->bytes, BLOCK_SIZE) ? start : 0;
    memcpy(to, block->bytes + skip, size);
    return block->start;
}

bool view_word(struct view *view, struct location from, uint64_t *word)
{
    return view_read(view, from, word, sizeof *word);
}

// The value of a piece, or for one in memory its address.
static bool evaluate(struct view *view, const struct piece_of_value *piece, uint64_t *word)
{
    *word = piece->number + (piece->kind == PIECE_ADDRESS ? view->bias : 0);
    if (piece->kind != PIECE_REGISTER && piece->kind != PIECE_MEMORY)
        return piece->kind != PIECE_UNKNOWN;
    if (piece->dwarf_register >= DWARF_REGISTER_COUNT)
        return false;
    *word +=
        frame_registers_of_thread(thread_registers(view->thread)).values[piece->dwarf_register];
    return true;
}

static bool read_piece(struct view *view, const struct piece_of_value *piece, uint8_t *to)
{
    uint64_t word;
    uint8_t vector[VECTOR_REGISTER_SIZE];
    if (!evaluate(view, piece, &word))
        return piece->kind == PIECE_REGISTER && piece->size <= sizeof vector &&
               vector_register_read(view->thread->tid, piece->dwarf_register, vector) &&
               memcpy(to, vector, piece->size);
    if (piece->kind == PIECE_MEMORY)
        return view_read(view, (struct location){.address = word}, to, piece->size);
    return piece->size <= sizeof word && memcpy(to, &word, piece->size);
}

bool view_locate(struct view *view, const struct placement *placement, struct held *held,
                 struct location *location)
{
    const struct piece_of_value *piece = placement->pieces;
    *location = (struct location){0};
    if (placement->count == 1 && piece->kind == PIECE_MEMORY && !placement->indirect)
        return evaluate(view, piece, &location->address);
    *held = (struct held){0};
    for (size_t at = 0;
         piece < placement->pieces + placement->count && piece->size <= HELD_SIZE - at;
         at += piece++->size)
        memset(held->known + at, read_piece(view, piece, held->bytes + at), piece->size);
    if (placement->indirect)
        return view_word(view, (struct location){.held = held}, &location->address);
    location->held = held;
    return true;
}

// How the bytes of a type become a number.
struct format {
    size_t size; // 0 if they cannot
    bool is_real, is_signed;
};

static struct format format_of(Dwarf_Die *type)
{
    unsigned encoding = type_encoding(type);
    size_t size = type_size(type);
    if (encoding == DW_ATE_float) {
        bool is_known = size == sizeof(float) || size == sizeof(double) ||
                        (size == sizeof(long double) && !strcmp(entry_name(type), "long double"));
        return (struct format){is_known ? size : 0, .is_real = true};
    }
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    bool is_unsigned = encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
                       encoding == DW_ATE_boolean || encoding == DW_ATE_UTF;
    bool is_known = (is_signed || is_unsigned) && size <= sizeof(__int128) && powerof2(size);
    return (struct format){is_known ? size : 0, .is_signed = is_signed};
}

// `bytes` can be read to the size of the widest integer.
static inline __int128 integer_in(const uint8_t *bytes, unsigned shift, unsigned width,
                                  bool is_signed)
{
    unsigned __int128 bits;
    memcpy(&bits, bytes, sizeof bits);
    unsigned spare = 2 * WORD_BITS - width;
    bits = bits >> shift << spare;
    return is_signed ? (__int128)bits >> spare : (__int128)(bits >> spare);
}

static double real_in(const uint8_t *bytes, size_t size)
{
    union {
        float single;
        double twice;
        long double extended;
    } real;
    memcpy(&real, bytes, sizeof real);
    return size == sizeof(float)    ? real.single
           : size == sizeof(double) ? real.twice
                                    : (double)real.extended;
}

static struct number number_of(__int128 integer)
{
    bool is_wide = integer <= INT64_MIN || integer > INT64_MAX;
    return (struct number){is_wide, (int64_t)integer, (double)integer};
}

bool view_number(struct view *view, struct location from, Dwarf_Die *type, unsigned shift,
                 unsigned width, struct number *number)
{
    struct format format = format_of(type);
    uint8_t bytes[sizeof(__int128)] = {0};
    width = width ? width : format.size * CHAR_BIT;
    size_t size = howmany((size_t)shift + width, CHAR_BIT);
    if (!format.size || size > sizeof bytes || !view_read(view, from, bytes, size))
        return false;
    *number = format.is_real ? (struct number){true, .real = real_in(bytes, format.size)}
                             : number_of(integer_in(bytes, shift, width, format.is_signed));
    return isfinite(number->real);
}

bool view_sum(struct view *view, struct location from, Dwarf_Die *element, uint64_t count,
              struct number *sum)
{
    static uint8_t chunk[CHUNK_SIZE + sizeof(__int128)];
    struct format format = format_of(element);
    if (!format.size || count > view->budget / format.size)
        return false;
    view->budget -= count * format.size;
    unsigned __int128 integers = 0;
    double reals = 0;
    for (size_t done = 0, size; (size = MIN(count * format.size - done, CHUNK_SIZE));
         done += size) {
        if (!view_read(view, location_plus(from, done), chunk, size))
            return false;
        for (const uint8_t *next = chunk; next < chunk + size; next += format.size) {
            if (format.is_real)
                reals += real_in(next, format.size);
            else
                integers += integer_in(next, 0, format.size * CHAR_BIT, format.is_signed);
        }
    }
    *sum = format.is_real ? (struct number){true, .real = reals} : number_of((__int128)integers);
    return isfinite(sum->real);
}

bool view_string_length(struct view *view, struct location from, uint64_t limit, uint64_t *length)
{
    enum { SMALLEST_PAGE = 4096 };
    char chunk[SMALLEST_PAGE];
    for (*length = 0; *length < limit;) {
        struct location next = location_plus(from, *length);
        size_t step = *length ? sizeof chunk : BLOCK_SIZE;
        size_t size = MIN(step - next.address % step, limit - *length);
        if (!view_read(view, next, chunk, size))
            return false;
        size_t found = strnlen(chunk, size);
        *length += found;
        if (found > view->budget)
            return false;
        view->budget -= found;
        if (found < size)
            break;
    }
    return true;
}
