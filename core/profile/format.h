// What the reader and the writer of the profile file agree on. docs/file-format.md describes it.
#pragma once

#include <stdint.h>

#define FORMAT_MAGIC "\x89luacpi\n"

// Adding a table or a column needs no new version: only a change that older readers would misread.
enum { FORMAT_VERSION = 1 };

// Some hundred times what the C compiler's profile takes.
enum { LARGEST_FILE_MIB = 1024, MOST_ROWS = 50000000 };

enum { VARINT_BITS = 7, VARINT_MORE = 1 << VARINT_BITS };

// Its numbers are little-endian.
struct file_header {
    char magic[8];
    uint32_t version;
    uint32_t checksum; // CRC-32 of the body
    uint64_t body_size;
};

// Small differences of either sign become small numbers.
static inline uint64_t zigzag(uint64_t difference)
{
    return (difference << 1) ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t number)
{
    return (number >> 1) ^ -(number & 1);
}
