#include "lua/plain_json.h"

#include <lauxlib.h>
#include <stdbool.h>

#include "lua/digits.h"

// A luaL_Buffer must find itself on top of the stack, so items wait in slots below it: one for
// each level of nesting, starting with the argument's.
enum { ARGUMENT = 1, LAST_SLOT = 4 };

static void add_integer(luaL_Buffer *json, lua_Integer number)
{
    char digits[DIGITS_ROOM], *end = digits + sizeof digits;
    const char *start = digits_before(end, number, 10);
    luaL_addlstring(json, start, end - start);
}

static bool add_string(lua_State *lua, luaL_Buffer *json, int slot)
{
    size_t size;
    const char *text = lua_tolstring(lua, slot, &size);
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~' || text[i] == '"' || text[i] == '\\')
            return false;
    luaL_addchar(json, '"');
    luaL_addlstring(json, text, size);
    luaL_addchar(json, '"');
    return true;
}

static bool add_value(lua_State *lua, luaL_Buffer *json, int slot)
{
    if (lua_isinteger(lua, slot)) {
        add_integer(json, lua_tointeger(lua, slot));
        return true;
    }
    if (lua_type(lua, slot) == LUA_TSTRING)
        return add_string(lua, json, slot);
    lua_Integer count = lua_istable(lua, slot) ? (lua_Integer)lua_rawlen(lua, slot) : 0;
    if (count == 0 || slot == LAST_SLOT)
        return false;
    for (lua_Integer index = 1; index <= count; index++) {
        luaL_addchar(json, index == 1 ? '[' : ',');
        lua_rawgeti(lua, slot, index);
        lua_replace(lua, slot + 1);
        if (!add_value(lua, json, slot + 1))
            return false;
    }
    luaL_addchar(json, ']');
    return true;
}

int plain_json(lua_State *lua)
{
    luaL_Buffer json;
    lua_settop(lua, LAST_SLOT);
    luaL_buffinit(lua, &json);
    if (!add_value(lua, &json, ARGUMENT))
        return 0;
    luaL_pushresult(&json);
    return 1;
}
