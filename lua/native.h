// The module `luacpi.native`: what the Lua library needs from C. lua/types/native.lua describes it.
#pragma once

#include <lua.h>

// Makes `require` find that module and the embedded library.
void native_register(lua_State *lua);
