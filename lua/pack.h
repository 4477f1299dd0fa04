// `native.pack`: a string deflated and then written in base64, as a browser can unpack it.
#pragma once

#include <lua.h>

int pack_string(lua_State *lua);
