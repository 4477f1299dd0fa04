// Integers as text, in a fifth of the time that snprintf takes.
#pragma once

#include <lua.h>
#include <stdbool.h>

enum { DIGITS_ROOM = sizeof "-9223372036854775808" };

// Writes backwards from `end`, in base 10 or 16, and returns the start. Hexadecimal is unsigned,
// and has "0x".
static inline char *digits_before(char *end, lua_Integer value, int base)
{
    bool is_negative = base == 10 && value < 0;
    lua_Unsigned rest = is_negative ? -(lua_Unsigned)value : (lua_Unsigned)value;
    char *start = end;
    do {
        *--start = "0123456789abcdef"[base == 16 ? rest % 16 : rest % 10];
        rest = base == 16 ? rest / 16 : rest / 10;
    } while (rest);
    if (base == 16) {
        *--start = 'x';
        *--start = '0';
    } else if (is_negative) {
        *--start = '-';
    }
    return start;
}
