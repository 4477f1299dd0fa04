// What Lua's own `io` lacks.
#pragma once

#include <lua.h>
#include <stdio.h>

// Pushes a Lua file for a stream that stays the caller's to close.
void files_push_stream(lua_State *lua, FILE *stream);

// Their namesakes in lua/types/native.lua.
int files_create(lua_State *lua);
int files_glob(lua_State *lua);
int files_modified(lua_State *lua);
int files_terminal_size(lua_State *lua);
