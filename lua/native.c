#include "lua/native.h"

#include <errno.h>
#include <glob.h>
#include <iconv.h>
#include <lauxlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch/disassemble.h"
#include "base/clock.h"
#include "base/text.h"
#include "lua/embedded.h"
#include "lua/pack.h"
#include "lua/plain_json.h"
#include "lua/row_writer.h"
#include "lua/sort.h"
#include "lua/views.h"
#include "probe/names.h"
#include "profile/file.h"

#define LIBRARY_FOLDER "lua/"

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

static int native_terminal_size(lua_State *lua)
{
    const luaL_Stream *stream = luaL_checkudata(lua, 1, LUA_FILEHANDLE);
    struct winsize size;
    if (!stream->closef || ioctl(fileno(stream->f), TIOCGWINSZ, &size) != 0)
        return 0;
    lua_pushinteger(lua, size.ws_col);
    lua_pushinteger(lua, size.ws_row);
    return 2;
}

// Raises what Lua's own `close` only returns, so that no script leaves a short file unnoticed.
static int close_created(lua_State *lua)
{
    const luaL_Stream *stream = luaL_checkudata(lua, 1, LUA_FILEHANDLE);
    bool failed_before = ferror(stream->f);
    bool failed_now = fclose(stream->f) != 0;
    if (!failed_before && !failed_now)
        return luaL_fileresult(lua, true, NULL);
    const char *cause = failed_now ? strerror(errno) : "a write failed; is the disk full?";
    lua_getiuservalue(lua, 1, 1);
    return luaL_error(lua, "cannot write %s: %s", lua_tostring(lua, -1), cause);
}

static luaL_Stream *push_closed_file(lua_State *lua)
{
    luaL_Stream *stream = lua_newuserdatauv(lua, sizeof *stream, 1);
    *stream = (luaL_Stream){0};
    luaL_setmetatable(lua, LUA_FILEHANDLE);
    return stream;
}

static int native_create(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    luaL_Stream *stream = push_closed_file(lua);
    lua_pushvalue(lua, 1);
    lua_setiuservalue(lua, -2, 1);
    stream->f = fopen(path, "we");
    if (!stream->f)
        return luaL_fileresult(lua, false, path);
    stream->closef = close_created;
    return 1;
}

static int keep_open(lua_State *lua)
{
    luaL_Stream *stream = luaL_checkudata(lua, 1, LUA_FILEHANDLE);
    stream->closef = keep_open; // Lua has just marked it closed
    return luaL_fileresult(lua, true, NULL);
}

void native_push_stream(lua_State *lua, FILE *stream)
{
    *push_closed_file(lua) = (luaL_Stream){stream, keep_open};
}

static int native_modified(lua_State *lua)
{
    struct stat status;
    if (stat(luaL_checkstring(lua, 1), &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    lua_pushinteger(lua, timespec_ns(status.st_mtim));
    lua_pushfstring(lua, "%I:%I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino);
    return 2;
}

static int native_function_is_named(lua_State *lua)
{
    lua_pushboolean(lua, function_is_named(luaL_checkstring(lua, 1), luaL_checkstring(lua, 2)));
    return 1;
}

static int native_glob(lua_State *lua)
{
    glob_t matches = {0};
    glob(luaL_checkstring(lua, 1), GLOB_MARK | GLOB_BRACE | GLOB_TILDE, NULL, &matches);
    lua_newtable(lua);
    for (size_t index = 0; index < matches.gl_pathc; index++) {
        lua_pushstring(lua, matches.gl_pathv[index]);
        lua_rawseti(lua, -2, (lua_Integer)index + 1);
    }
    globfree(&matches);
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

static int native_embedded(lua_State *lua)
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

static int native_embedded_paths(lua_State *lua)
{
    lua_newtable(lua);
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        lua_pushstring(lua, file->path);
        lua_rawseti(lua, -2, file - embedded_files + 1);
    }
    return 1;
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
        {"terminal_size", native_terminal_size},
        {"create", native_create},
        {"modified", native_modified},
        {"glob", native_glob},
        {"function_is_named", native_function_is_named},
        {"from_utf16", native_from_utf16},
        {"embedded", native_embedded},
        {"embedded_paths", native_embedded_paths},
        {0},
    };
    luaL_newlib(lua, functions);
    lua_pushliteral(lua, LUACPI_VERSION);
    lua_setfield(lua, -2, "version");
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

void native_register(lua_State *lua)
{
    views_register(lua);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(lua, open_native);
    lua_setfield(lua, -2, "luacpi.native");
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (starts_with(file->path, LIBRARY_FOLDER))
            preload(lua, lua_gettop(lua), file);
    lua_pop(lua, 1);
}
