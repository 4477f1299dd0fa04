// `native.sort`: ordering ids by arrays of keys, several times quicker than `table.sort` can.
#pragma once

#include <lua.h>

int sort_ids(lua_State *lua);
