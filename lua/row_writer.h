// The inner loop of the exports. What a row's line holds, and how text is quoted, is up to Lua.
#pragma once

#include <lua.h>

// native.row_writer, as lua/types/native.lua describes it.
int row_writer_new(lua_State *lua);
