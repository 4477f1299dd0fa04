#include "lua/pack.h"

#include <lauxlib.h>
#include <libdeflate.h>
#include <stdint.h>

enum { COMPRESSION_LEVEL = 4 };

static void push_base64(lua_State *lua, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (size_t start = 0; start < size; start += 3) {
        size_t left = size - start;
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (i < left ? bytes[start + i] : 0);
        for (size_t i = 0; i < 4; i++)
            luaL_addchar(&text, i <= left ? digits[group >> (18 - 6 * i) & 63] : '=');
    }
    luaL_pushresult(&text);
}

int pack_string(lua_State *lua)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    size_t room = libdeflate_zlib_compress_bound(NULL, size);
    uint8_t *packed = lua_newuserdatauv(lua, room, 0);
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!compressor)
        return luaL_error(lua, "not enough memory");
    size = libdeflate_zlib_compress(compressor, text, size, packed, room);
    libdeflate_free_compressor(compressor);
    push_base64(lua, packed, size);
    return 1;
}
