// A profile's tables as Lua userdata. lua/types/tables.lua describes what scripts see.
#pragma once

#include <lua.h>

#include "profile/profile.h"

struct profile_handle {
    struct profile *profile;
    bool owned; // Lua frees it
};

void views_register(lua_State *lua);

// Pushes the tables of a profile that the caller then stores in the handle.
struct profile_handle *views_push_tables(lua_State *lua);
