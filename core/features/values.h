// Reads values from a stopped thread. Nothing that it finds there is trusted.
#pragma once

#include "arch/arguments.h"
#include "symbols/entries.h"
#include "tracee/tracee.h"

enum { HELD_SIZE = 64, BLOCK_SIZE = 1024, BLOCK_COUNT = 16 };

// A value that was gathered from registers.
struct held {
    uint8_t bytes[HELD_SIZE];
    bool known[HELD_SIZE];
};

struct location {
    const struct held *held; // NULL for the program's memory
    uint64_t address;        // or the offset in `held`
};

// For the length of one stop.
struct view {
    struct thread *thread;
    uint64_t bias;
    int page_map;  // /proc/PID/pagemap, if pages that are not resident must be left so; else -1
    size_t budget; // bytes that strings and arrays may yet take
    struct block_copy {
        remote_address start; // 0 while it is empty
        uint8_t bytes[BLOCK_SIZE];
    } blocks[BLOCK_COUNT];
};

struct number {
    bool is_real;
    int64_t integer;
    double real;
};

// `held` is filled, and used, if the value is not all in memory.
bool view_locate(struct view *view, const struct placement *placement, struct held *held,
                 struct location *location);
bool view_read(struct view *view, struct location from, void *to, size_t size);
bool view_word(struct view *view, struct location from, uint64_t *word);

// `width` is 0 unless this is a bit field, which starts `shift` bits in.
bool view_number(struct view *view, struct location from, Dwarf_Die *type, unsigned shift,
                 unsigned width, struct number *number);
bool view_sum(struct view *view, struct location from, Dwarf_Die *element, uint64_t count,
              struct number *sum);
// Gives `limit` for a string that fills it.
bool view_string_length(struct view *view, struct location from, uint64_t limit, uint64_t *length);

static inline struct location location_plus(struct location location, uint64_t bytes)
{
    return (struct location){location.held, location.address + bytes};
}
