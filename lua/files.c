#include "lua/files.h"

#include <errno.h>
#include <glob.h>
#include <lauxlib.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/clock.h"

int files_terminal_size(lua_State *lua)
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

int files_create(lua_State *lua)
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

void files_push_stream(lua_State *lua, FILE *stream)
{
    *push_closed_file(lua) = (luaL_Stream){stream, keep_open};
}

int files_modified(lua_State *lua)
{
    struct stat status;
    if (stat(luaL_checkstring(lua, 1), &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    lua_pushinteger(lua, timespec_ns(status.st_mtim));
    lua_pushfstring(lua, "%I:%I", (lua_Integer)status.st_dev, (lua_Integer)status.st_ino);
    return 2;
}

int files_glob(lua_State *lua)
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
