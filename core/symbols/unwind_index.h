// The address ranges that .eh_frame describes: the functions of a stripped file.
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "symbols/addresses.h"
#include "symbols/elf_file.h"

struct unwind_entry {
    uint64_t start;
    size_t offset; // in .eh_frame
};

struct unwind_index {
    const struct elf_file *file;
    struct bytes frames;
    uint64_t frames_address;
    VEC(struct unwind_entry) entries; // in address order
    struct map wholes;                // a cold part's start gives its function's
    bool knows_cold_parts;
};

void unwind_index_read(struct unwind_index *index, const struct elf_file *file);
void unwind_index_free(struct unwind_index *index);
// No range runs into the next. `whole` is the start of the function whose cold part it is, or 0.
bool unwind_index_find(struct unwind_index *index, uint64_t address, struct range *range,
                       uint64_t *whole);
// The first start above `address`, or UINT64_MAX.
uint64_t unwind_index_next(const struct unwind_index *index, uint64_t address);
