// Reads DWARF's encodings without passing the end. After a failure every read gives zero.
#pragma once

#include <string.h>

#include "symbols/elf_file.h"

struct cursor {
    const uint8_t *next, *end;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){bytes.start, bytes.start ? bytes.start + bytes.size : NULL, false};
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->next = cursor->end;
}

static inline struct bytes read_bytes(struct cursor *cursor, uint64_t size)
{
    if (!cursor->next || size > (uint64_t)(cursor->end - cursor->next)) {
        cursor_fail(cursor);
        return (struct bytes){0};
    }
    cursor->next += size;
    return (struct bytes){cursor->next - size, size};
}

// Of a longer number, only the low 64 bits.
static inline uint64_t read_unsigned(struct cursor *cursor, uint64_t size)
{
    uint64_t value = 0;
    struct bytes bytes = read_bytes(cursor, size);
    if (bytes.start)
        memcpy(&value, bytes.start, size < sizeof value ? size : sizeof value);
    return value;
}

static inline uint8_t read_byte(struct cursor *cursor)
{
    return read_unsigned(cursor, 1);
}

static inline uint64_t extend_sign(uint64_t value, uint64_t bits)
{
    return bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static inline uint64_t read_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, bits = 0;
    for (uint8_t byte = 0x80; byte & 0x80; bits += 7) {
        byte = read_byte(cursor);
        value |= bits < 64 ? (uint64_t)(byte & 0x7f) << bits : 0;
    }
    return is_signed ? extend_sign(value, bits) : value;
}

static inline const char *read_string(struct cursor *cursor)
{
    size_t length =
        cursor->next ? strnlen((const char *)cursor->next, cursor->end - cursor->next) : 0;
    struct bytes bytes = read_bytes(cursor, length + 1);
    return bytes.start ? (const char *)bytes.start : "";
}
