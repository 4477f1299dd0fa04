// Each function here calls its namesake in luacpi/host.lua, which stays at the bottom of the stack.
#include "lua/scripts.h"

#include <lauxlib.h>
#include <lualib.h>
#include <string.h>

#include "lua/allocator.h"
#include "lua/files.h"
#include "lua/native.h"
#include "lua/views.h"

enum { HOST = 1 };

struct scripts {
    lua_State *lua;
    struct allocator allocator;
    bool warns;
};

// Calls a function of the host on the arguments above it. Its result stays on top of the stack.
static void call_host(lua_State *lua, const char *name)
{
    int arguments = lua_gettop(lua) - HOST;
    lua_getfield(lua, HOST, name);
    lua_insert(lua, HOST + 1);
    if (lua_pcall(lua, arguments, 1, 0) != LUA_OK)
        fail("%s", lua_tostring(lua, -1));
}

static lua_State *begin_call(struct scripts *scripts)
{
    lua_settop(scripts->lua, HOST);
    return scripts->lua;
}

static int say_note(lua_State *lua)
{
    note("%s", luaL_checkstring(lua, 1));
    return 0;
}

static int panic(lua_State *lua)
{
    fail("%s", lua_tostring(lua, -1));
}

// For Lua's `warn`, which is silent until it is given "@on".
static void say_warning(void *context, const char *text, int goes_on)
{
    struct scripts *scripts = context;
    if (text[0] == '@')
        scripts->warns = strcmp(text, "@on") == 0;
    else if (scripts->warns)
        fprintf(stderr, "%s%s", text, goes_on ? "" : "\n");
}

struct scripts *scripts_new(void)
{
    struct scripts *scripts = NEW(struct scripts);
    lua_State *lua = scripts->lua = lua_newstate(allocator_resize, &scripts->allocator);
    if (!lua)
        fail("out of memory");
    lua_atpanic(lua, panic);
    lua_setwarnf(lua, say_warning, scripts);
    luaL_openlibs(lua);
    native_register(lua);
    lua_getglobal(lua, "require");
    lua_pushliteral(lua, "luacpi.host");
    lua_call(lua, 1, 1);
    lua_pushcfunction(lua, say_note);
    call_host(lua, "start");
    return scripts;
}

void scripts_free(struct scripts *scripts)
{
    lua_close(scripts->lua);
    allocator_free(&scripts->allocator);
    free(scripts);
}

void scripts_add(struct scripts *scripts, const char *name)
{
    lua_State *lua = begin_call(scripts);
    lua_pushstring(lua, name);
    call_host(lua, "add");
}

int scripts_take_option(struct scripts *scripts, int count, char *const *words)
{
    lua_State *lua = begin_call(scripts);
    lua_pushstring(lua, words[0]);
    lua_pushstring(lua, count > 1 ? words[1] : NULL);
    call_host(lua, "take_option");
    return (int)lua_tointeger(lua, -1);
}

void scripts_set_filter(struct scripts *scripts, const char *expression)
{
    lua_State *lua = begin_call(scripts);
    lua_pushstring(lua, expression);
    call_host(lua, "set_filter");
}

void scripts_set_default_folders(struct scripts *scripts, bool input, bool output)
{
    lua_State *lua = begin_call(scripts);
    lua_pushboolean(lua, input);
    lua_pushboolean(lua, output);
    call_host(lua, "set_default_folders");
}

char **scripts_recording_options(struct scripts *scripts)
{
    lua_State *lua = begin_call(scripts);
    call_host(lua, "recording_options");
    int count = (int)luaL_len(lua, -1);
    const char **words = lua_newuserdatauv(lua, (count + 1) * sizeof *words, 1);
    for (int index = 0; index <= count; index++, lua_pop(lua, 1)) {
        lua_geti(lua, -2, index + 1);
        words[index] = lua_tostring(lua, -1);
    }
    lua_insert(lua, -2);
    lua_setiuservalue(lua, -2, 1);
    luaL_ref(lua, LUA_REGISTRYINDEX);
    return (char **)words;
}

unsigned scripts_needs(struct scripts *scripts)
{
    lua_State *lua = begin_call(scripts);
    call_host(lua, "needs");
    return lua_tointeger(lua, -1);
}

enum report_result scripts_report(struct scripts *scripts, struct profile *profile,
                                  const struct report_target *target)
{
    static const char *const results[] = {
        [REPORT_PASSED] = "passed",
        [REPORT_CHECK_FAILED] = "check failed",
        [REPORT_SCRIPT_FAILED] = "script failed",
        NULL,
    };
    lua_State *lua = begin_call(scripts);
    files_push_stream(lua, target->stream);
    lua_pushstring(lua, target->folder);
    if (profile)
        views_push_tables(lua)->profile = profile;
    call_host(lua, "report");
    return luaL_checkoption(lua, -1, NULL, results);
}

// Prints the text that a function of the host returns.
static void print_from_host(const char *function, const char *argument, FILE *stream)
{
    struct scripts *scripts = scripts_new();
    lua_State *lua = begin_call(scripts);
    lua_pushstring(lua, argument);
    call_host(lua, function);
    fputs(lua_tostring(lua, -1), stream);
    scripts_free(scripts);
}

void scripts_list_built_in(FILE *stream)
{
    print_from_host("list_built_in", NULL, stream);
}

void scripts_print_help(const char *name, FILE *stream)
{
    print_from_host("help", name, stream);
}
