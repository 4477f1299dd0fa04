#include "lua/library.h"

#include <lauxlib.h>

#include "base/text.h"
#include "lua/embedded.h"

#define LIBRARY_FOLDER "lua/"

int library_file(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (strcmp(file->path, path) == 0) {
            lua_pushlstring(lua, file->bytes, file->size);
            return 1;
        }
    }
    return 0;
}

int library_paths(lua_State *lua)
{
    lua_newtable(lua);
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        lua_pushstring(lua, file->path);
        lua_rawseti(lua, -2, file - embedded_files + 1);
    }
    return 1;
}

// A module is compiled only when it is first required.
static int open_embedded(lua_State *lua)
{
    const struct embedded_file *file = lua_touserdata(lua, lua_upvalueindex(1));
    const char *name = lua_pushfstring(lua, "@%s", file->path + strlen(LIBRARY_FOLDER));
    if (luaL_loadbufferx(lua, file->bytes, file->size, name, "t") != LUA_OK)
        return lua_error(lua);
    lua_call(lua, 0, 1);
    return 1;
}

// "lua/luacpi/loops.lua" is "luacpi.loops", and "lua/luacpi/init.lua" is "luacpi".
static void preload(lua_State *lua, int loaders, const struct embedded_file *file)
{
    const char *name = luaL_gsub(lua, file->path + strlen(LIBRARY_FOLDER), ".lua", "");
    name = luaL_gsub(lua, luaL_gsub(lua, name, "/init", ""), "/", ".");
    lua_pushlightuserdata(lua, (void *)file);
    lua_pushcclosure(lua, open_embedded, 1);
    lua_setfield(lua, loaders, name);
    lua_settop(lua, loaders);
}

void library_preload(lua_State *lua)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (starts_with(file->path, LIBRARY_FOLDER))
            preload(lua, lua_gettop(lua), file);
}
