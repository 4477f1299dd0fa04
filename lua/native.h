// The module `luacpi.native`: what the Lua library needs from C. lua/types/native.lua describes it.
#pragma once

#include <lua.h>
#include <stdio.h>

// Makes `require` find that module and the embedded library.
void native_register(lua_State *lua);

// Pushes a Lua file for a stream that stays the caller's to close.
void native_push_stream(lua_State *lua, FILE *stream);
