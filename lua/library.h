// The embedded files, as Lua sees them.
#pragma once

#include <lua.h>

// Adds the library's modules to `package.preload`, which is on top of the stack.
void library_preload(lua_State *lua);

// `native.embedded` and `native.embedded_paths`.
int library_file(lua_State *lua);
int library_paths(lua_State *lua);
