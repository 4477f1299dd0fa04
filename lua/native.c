#include "lua/native.h"

#include <iconv.h>
#include <lauxlib.h>

#include "arch/disassemble.h"
#include "lua/files.h"
#include "lua/library.h"
#include "lua/pack.h"
#include "lua/plain_json.h"
#include "lua/row_writer.h"
#include "lua/sort.h"
#include "lua/views.h"
#include "probe/names.h"
#include "profile/file.h"

static int native_load(lua_State *lua)
{
    int count = lua_gettop(lua);
    luaL_checkstring(lua, 1);
    const char **paths = lua_newuserdatauv(lua, count * sizeof *paths, 0);
    for (int index = 0; index < count; index++)
        paths[index] = luaL_checkstring(lua, index + 1);
    char *error = NULL;
    struct profile_handle *handle = views_push_tables(lua);
    handle->owned = true;
    handle->profile = profile_load(paths, count, &error);
    if (handle->profile)
        return 1;
    lua_pushnil(lua);
    lua_pushstring(lua, error);
    free(error);
    return 2;
}

static int native_disassemble(lua_State *lua)
{
    size_t length;
    const char *arch = luaL_checkstring(lua, 1);
    const char *bytes = luaL_checklstring(lua, 2, &length);
    struct disassembly result;
    if (!disassemble(arch, (const uint8_t *)bytes, length, luaL_checkinteger(lua, 3), &result))
        return 0;
    lua_pushstring(lua, result.text);
    lua_pushstring(lua, result.category);
    lua_pushboolean(lua, result.loads);
    lua_pushboolean(lua, result.stores);
    lua_pushboolean(lua, result.repeats);
    return 5;
}

static int native_function_is_named(lua_State *lua)
{
    lua_pushboolean(lua, function_is_named(luaL_checkstring(lua, 1), luaL_checkstring(lua, 2)));
    return 1;
}

static int native_from_utf16(lua_State *lua)
{
    size_t length;
    char *from = (char *)luaL_checklstring(lua, 1, &length);
    size_t room = 2 * length;
    luaL_Buffer buffer;
    char *to = luaL_buffinitsize(lua, &buffer, room);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return 0;
    iconv(converter, &from, &length, &to, &room);
    iconv_close(converter);
    luaL_pushresultsize(&buffer, to - luaL_buffaddr(&buffer));
    return length == 0;
}

static int open_native(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"load", native_load},
        {"disassemble", native_disassemble},
        {"pack", pack_string},
        {"plain_json", plain_json},
        {"sort", sort_ids},
        {"row_writer", row_writer_new},
        {"terminal_size", files_terminal_size},
        {"create", files_create},
        {"modified", files_modified},
        {"glob", files_glob},
        {"function_is_named", native_function_is_named},
        {"from_utf16", native_from_utf16},
        {"embedded", library_file},
        {"embedded_paths", library_paths},
        {0},
    };
    luaL_newlib(lua, functions);
    lua_pushliteral(lua, LUACPI_VERSION);
    lua_setfield(lua, -2, "version");
    return 1;
}

void native_register(lua_State *lua)
{
    views_register(lua);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(lua, open_native);
    lua_setfield(lua, -2, "luacpi.native");
    library_preload(lua);
    lua_pop(lua, 1);
}
