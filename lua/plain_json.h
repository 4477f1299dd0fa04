// `native.plain_json`: the quick way through luacpi.json, for the bulk of what is written.
#pragma once

#include <lua.h>

int plain_json(lua_State *lua);
