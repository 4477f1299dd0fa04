// Neighbouring rows have most cells in common, so a cell is made only when its value changes.
#include "lua/row_writer.h"

#include <lauxlib.h>
#include <stdbool.h>
#include <stdio.h>

#include "lua/digits.h"

enum { FILE_ARGUMENT = 1, COLUMNS, ENDING, ROW = 1 };

// What the writer keeps in Lua: an array with these for each column.
enum slot { FIELD = 1, GET, CELLS, ABSENT, BEFORE, LAST_VALUE, LAST_CELL, SLOTS = LAST_CELL };

#define STREAM_UPVALUE lua_upvalueindex(1)
#define ENDING_UPVALUE lua_upvalueindex(2)
#define SLOTS_UPVALUE lua_upvalueindex(3)
#define CELLS_UPVALUE lua_upvalueindex(4)

struct cell {
    const char *before, *text; // in strings that the slots keep alive, or in `digits`
    size_t before_size, size;
    int base; // of integers that need no help from Lua, or 0
    char digits[DIGITS_ROOM];
};

static void set_integer(struct cell *cell, lua_Integer value)
{
    char *end = cell->digits + sizeof cell->digits;
    cell->text = digits_before(end, value, cell->base);
    cell->size = end - cell->text;
}

// Makes the cell from the value on top of the stack.
static void set_cell(lua_State *lua, struct cell *cell, lua_Integer slots)
{
    if (!lua_isnil(lua, -1)) {
        if (lua_rawgeti(lua, SLOTS_UPVALUE, slots + GET) == LUA_TFUNCTION) {
            lua_insert(lua, -2);
            lua_call(lua, 1, 1);
        } else {
            lua_pop(lua, 1);
        }
    }
    if (cell->base && lua_isinteger(lua, -1)) {
        set_integer(cell, lua_tointeger(lua, -1));
        return;
    }
    if (lua_isnil(lua, -1)) {
        lua_rawgeti(lua, SLOTS_UPVALUE, slots + ABSENT);
    } else {
        lua_rawgeti(lua, SLOTS_UPVALUE, slots + CELLS);
        lua_insert(lua, -2);
        lua_gettable(lua, -2);
    }
    cell->text = luaL_checklstring(lua, -1, &cell->size);
    lua_rawseti(lua, SLOTS_UPVALUE, slots + LAST_CELL);
}

static void update_cell(lua_State *lua, struct cell *cell, lua_Integer slots)
{
    if (lua_rawgeti(lua, SLOTS_UPVALUE, slots + FIELD) == LUA_TNIL) {
        lua_pushvalue(lua, ROW);
        set_cell(lua, cell, slots);
        return;
    }
    lua_gettable(lua, ROW);
    lua_rawgeti(lua, SLOTS_UPVALUE, slots + LAST_VALUE);
    if (!cell->text || !lua_rawequal(lua, -1, -2)) {
        cell->text = NULL; // in case of an error
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, SLOTS_UPVALUE, slots + LAST_VALUE);
        set_cell(lua, cell, slots);
    }
}

static int write_row(lua_State *lua)
{
    struct cell *cells = lua_touserdata(lua, CELLS_UPVALUE);
    size_t count = lua_rawlen(lua, CELLS_UPVALUE) / sizeof *cells;
    luaL_checkany(lua, ROW);
    for (size_t index = 0; index < count; index++) {
        lua_settop(lua, ROW);
        update_cell(lua, &cells[index], (lua_Integer)index * SLOTS);
    }

    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (const struct cell *cell = cells; cell < cells + count; cell++) {
        luaL_addlstring(&line, cell->before, cell->before_size);
        luaL_addlstring(&line, cell->text, cell->size);
    }
    luaL_addstring(&line, lua_tostring(lua, ENDING_UPVALUE));
    const luaL_Stream *stream = lua_touserdata(lua, STREAM_UPVALUE);
    if (!stream->closef)
        return luaL_error(lua, "attempt to use a closed file");
    fwrite(luaL_buffaddr(&line), 1, luaL_bufflen(&line), stream->f); // closing reports a failure
    return 0;
}

// Reads the column on top of the stack.
static void add_column(lua_State *lua, struct cell *cell, int table, lua_Integer slots)
{
    static const char *const names[] = {
        [FIELD] = "field",
        [GET] = "get",
        [CELLS] = "cells",
        [ABSENT] = "absent",
    };
    for (int slot = FIELD; slot <= ABSENT; slot++) {
        lua_getfield(lua, -1, names[slot]);
        lua_rawseti(lua, table, slots + slot);
    }
    lua_getfield(lua, -1, "base");
    *cell = (struct cell){.base = (int)lua_tointeger(lua, -1)};
    lua_getfield(lua, -2, "before");
    cell->before = luaL_checklstring(lua, -1, &cell->before_size);
    lua_rawseti(lua, table, slots + BEFORE);
    lua_pop(lua, 2);
}

int row_writer_new(lua_State *lua)
{
    luaL_checkudata(lua, FILE_ARGUMENT, LUA_FILEHANDLE);
    luaL_checktype(lua, COLUMNS, LUA_TTABLE);
    luaL_checkstring(lua, ENDING);
    int count = (int)lua_rawlen(lua, COLUMNS);
    lua_pushvalue(lua, FILE_ARGUMENT);
    lua_pushvalue(lua, ENDING);
    lua_createtable(lua, count * SLOTS, 0);
    int table = lua_gettop(lua);
    struct cell *cells = lua_newuserdatauv(lua, count * sizeof *cells, 0);
    for (int index = 0; index < count; index++) {
        lua_rawgeti(lua, COLUMNS, index + 1);
        add_column(lua, &cells[index], table, (lua_Integer)index * SLOTS);
    }
    lua_pushcclosure(lua, write_row, 4);
    return 1;
}
