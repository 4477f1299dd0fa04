// Each view keeps the profile's handle as its user value, so a profile outlives its views.
#include "lua/views.h"

#include <lauxlib.h>

#include "profile/schema.h"

#define TABLES_TYPE "luacpi.tables"
#define TABLE_TYPE "luacpi.table"
#define ROW_TYPE "luacpi.row"

struct view {
    const struct profile *profile;
    const struct table *table;
    size_t row; // of a row's view, or the last that an iterator gave
};

static void push_view(lua_State *lua, const char *type, struct view view, int owner)
{
    *(struct view *)lua_newuserdatauv(lua, sizeof view, 1) = view;
    luaL_setmetatable(lua, type);
    lua_pushvalue(lua, owner);
    lua_setiuservalue(lua, -2, 1);
}

static void push_cell(lua_State *lua, const struct view *view, size_t id,
                      const struct column *column)
{
    int64_t value = cell_get(table_row(view->profile, view->table, id), column);
    if (column->type == COLUMN_FLAG) {
        lua_pushboolean(lua, value != 0);
    } else if (value == (column->type == COLUMN_INTEGER ? PROFILE_NIL : 0)) {
        lua_pushnil(lua);
    } else if (column->type == COLUMN_TEXT) {
        struct text text = profile_text(view->profile, value);
        lua_pushlstring(lua, text.bytes, text.size);
    } else {
        lua_pushinteger(lua, value);
    }
}

static struct text check_name(lua_State *lua, int argument)
{
    struct text name;
    name.bytes = luaL_checklstring(lua, argument, &name.size);
    return name;
}

static const struct column *check_column(lua_State *lua, const struct view *view, int argument)
{
    struct text name = check_name(lua, argument);
    const struct column *column = schema_find_column(view->table, name);
    if (!column)
        luaL_error(lua, "the table `%s` has no column `%s`", view->table->name, name.bytes);
    return column;
}

static bool has_row(const struct view *view, lua_Integer id)
{
    return id >= 1 && (size_t)id <= table_size(view->profile, view->table);
}

static int row_index(lua_State *lua)
{
    const struct view *view = luaL_checkudata(lua, 1, ROW_TYPE);
    push_cell(lua, view, view->row, check_column(lua, view, 2));
    return 1;
}

static int table_length(lua_State *lua)
{
    const struct view *view = luaL_checkudata(lua, 1, TABLE_TYPE);
    lua_pushinteger(lua, (lua_Integer)table_size(view->profile, view->table));
    return 1;
}

// view[id] is a row; any other key names a method.
static int table_index(lua_State *lua)
{
    struct view view = *(struct view *)luaL_checkudata(lua, 1, TABLE_TYPE);
    if (lua_type(lua, 2) == LUA_TSTRING) {
        luaL_getmetafield(lua, 1, lua_tostring(lua, 2));
        return lua_gettop(lua) - 2;
    }
    if (!has_row(&view, lua_tointeger(lua, 2)))
        return 0;
    view.row = lua_tointeger(lua, 2);
    push_view(lua, ROW_TYPE, view, 1);
    return 1;
}

// view:get(id, name...)
static int table_get(lua_State *lua)
{
    const struct view *view = luaL_checkudata(lua, 1, TABLE_TYPE);
    lua_Integer id = luaL_checkinteger(lua, 2);
    luaL_argcheck(lua, has_row(view, id), 2, "no such row");
    int count = lua_gettop(lua) - 2;
    luaL_checkstack(lua, count, NULL);
    for (int index = 0; index < count; index++)
        push_cell(lua, view, id, check_column(lua, view, index + 3));
    return count;
}

// view:column(name)
static int table_column(lua_State *lua)
{
    const struct view *view = luaL_checkudata(lua, 1, TABLE_TYPE);
    const struct column *column = check_column(lua, view, 2);
    int rows = (int)table_size(view->profile, view->table);
    lua_createtable(lua, rows, 0);
    for (int id = 1; id <= rows; id++) {
        push_cell(lua, view, id, column);
        lua_rawseti(lua, -2, id);
    }
    return 1;
}

// view:columns()
static int table_columns(lua_State *lua)
{
    const struct view *view = luaL_checkudata(lua, 1, TABLE_TYPE);
    lua_newtable(lua);
    TABLE_EACH (column, view->table) {
        lua_pushstring(lua, column->name);
        lua_rawseti(lua, -2, column - view->table->columns + 1);
    }
    return 1;
}

// Its upvalues are a view of the row given last, the number of columns, and the columns.
static int next_row(lua_State *lua)
{
    struct view *view = lua_touserdata(lua, lua_upvalueindex(1));
    int count = (int)lua_tointeger(lua, lua_upvalueindex(2));
    if (!has_row(view, (lua_Integer)view->row + 1))
        return 0;
    luaL_checkstack(lua, count + 1, NULL);
    lua_pushinteger(lua, (lua_Integer)++view->row);
    for (int index = 0; index < count; index++)
        push_cell(lua, view, view->row, lua_touserdata(lua, lua_upvalueindex(index + 3)));
    return count + 1;
}

// view:rows(name...)
static int table_rows(lua_State *lua)
{
    const struct view *view = luaL_checkudata(lua, 1, TABLE_TYPE);
    int count = lua_gettop(lua) - 1;
    luaL_argcheck(lua, count <= COLUMN_LIMIT, COLUMN_LIMIT + 2, "too many columns");
    luaL_checkstack(lua, count + 3, NULL);
    push_view(lua, ROW_TYPE, *view, 1);
    lua_pushinteger(lua, count);
    for (int index = 0; index < count; index++)
        lua_pushlightuserdata(lua, (void *)check_column(lua, view, index + 2));
    lua_pushcclosure(lua, next_row, count + 2);
    return 1;
}

static int tables_index(lua_State *lua)
{
    const struct profile_handle *handle = luaL_checkudata(lua, 1, TABLES_TYPE);
    const struct table *table = schema_find_table(check_name(lua, 2));
    if (!table || !handle->profile)
        return 0;
    push_view(lua, TABLE_TYPE, (struct view){handle->profile, table, 0}, 1);
    return 1;
}

static int tables_next(lua_State *lua)
{
    const struct table *last = lua_isnil(lua, 2) ? NULL : schema_find_table(check_name(lua, 2));
    enum table_id id = last ? last->id + 1 : 0;
    if (id == TABLE_COUNT)
        return 0;
    lua_pushstring(lua, schema_table(id)->name);
    lua_getfield(lua, 1, schema_table(id)->name);
    return 2;
}

static int tables_pairs(lua_State *lua)
{
    lua_pushcfunction(lua, tables_next);
    lua_pushvalue(lua, 1);
    return 2;
}

static int tables_collect(lua_State *lua)
{
    struct profile_handle *handle = luaL_checkudata(lua, 1, TABLES_TYPE);
    if (handle->owned)
        profile_free(handle->profile);
    handle->profile = NULL;
    return 0;
}

static void register_type(lua_State *lua, const char *type, const luaL_Reg *functions)
{
    luaL_newmetatable(lua, type);
    luaL_setfuncs(lua, functions, 0);
    lua_pop(lua, 1);
}

void views_register(lua_State *lua)
{
    static const luaL_Reg tables[] = {
        {"__index", tables_index}, {"__pairs", tables_pairs}, {"__gc", tables_collect}, {0}};
    static const luaL_Reg table[] = {
        {"__index", table_index},
        {"__len", table_length},
        {"get", table_get},
        {"column", table_column},
        {"columns", table_columns},
        {"rows", table_rows},
        {0},
    };
    static const luaL_Reg row[] = {{"__index", row_index}, {0}};
    register_type(lua, TABLES_TYPE, tables);
    register_type(lua, TABLE_TYPE, table);
    register_type(lua, ROW_TYPE, row);
}

struct profile_handle *views_push_tables(lua_State *lua)
{
    struct profile_handle *handle = lua_newuserdatauv(lua, sizeof *handle, 0);
    *handle = (struct profile_handle){0};
    luaL_setmetatable(lua, TABLES_TYPE);
    return handle;
}
