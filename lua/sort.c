#include "lua/sort.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdlib.h>

enum { IDS = 1, DIRECTION, FIRST_KEY, KEY_LIMIT = 3 };

struct entry {
    lua_Integer keys[KEY_LIMIT + 1]; // the last is the id
};

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    for (int key = 0; key <= KEY_LIMIT; key++)
        if (a->keys[key] != b->keys[key])
            return a->keys[key] < b->keys[key] ? -1 : 1;
    return 0;
}

static lua_Integer integer_at(lua_State *lua, int array, lua_Integer index)
{
    lua_rawgeti(lua, array, index);
    lua_Integer value = lua_tointeger(lua, -1);
    lua_pop(lua, 1);
    return value;
}

int sort_ids(lua_State *lua)
{
    static const char *const directions[] = {"ascending", "descending", NULL};
    int keys = lua_gettop(lua) - DIRECTION;
    bool descending = luaL_checkoption(lua, DIRECTION, NULL, directions);
    luaL_checktype(lua, IDS, LUA_TTABLE);
    luaL_argcheck(lua, keys <= KEY_LIMIT, FIRST_KEY + KEY_LIMIT, "too many keys");
    for (int key = 0; key < keys; key++)
        luaL_checktype(lua, FIRST_KEY + key, LUA_TTABLE);

    lua_Integer count = (lua_Integer)lua_rawlen(lua, IDS);
    struct entry *entries = lua_newuserdatauv(lua, count * sizeof *entries, 0);
    bool is_sorted = true;
    for (lua_Integer index = 0; index < count; index++) {
        lua_Integer id = integer_at(lua, IDS, index + 1);
        entries[index] = (struct entry){.keys[KEY_LIMIT] = id};
        for (int key = 0; key < keys; key++) {
            lua_Integer value = integer_at(lua, FIRST_KEY + key, id);
            entries[index].keys[key] = descending ? ~value : value;
        }
        is_sorted &= index == 0 || compare_entries(&entries[index - 1], &entries[index]) <= 0;
    }
    if (!is_sorted) {
        qsort(entries, count, sizeof *entries, compare_entries);
        for (lua_Integer index = 0; index < count; index++) {
            lua_pushinteger(lua, entries[index].keys[KEY_LIMIT]);
            lua_rawseti(lua, IDS, index + 1);
        }
    }
    lua_settop(lua, IDS);
    return 1;
}
