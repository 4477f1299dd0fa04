-- Rows are small tables whose fields are computed when they are read. Each module of luacpi.rows
-- returns the metatable for one kind.
local class = {}

---What the library sees of a row.
---@class luacpi.Row
---@field _scope luacpi.Scope
---@field _id any within its level of the analysis
---@field [string] any

---@alias luacpi.Getters table<string, fun(row: luacpi.Row): any>

---@class luacpi.Traits
---@field fields? luacpi.Getters
---@field methods? table<string, function> those that start with `_` are the library's own

---@param fields luacpi.Getters
---@return fun(row: luacpi.Row): function, luacpi.Row
local function pairs_over(fields)
  local function following(row, name)
    local value
    repeat
      name = next(fields, name)
      value = name and row[name]
    until name == nil or value ~= nil
    return name, value
  end
  return function(row) return following, row end
end

---@param kind string
---@param ... luacpi.Traits later ones override earlier ones
---@return metatable
function class.new(kind, ...)
  ---@type luacpi.Getters, table<string, function>
  local fields, methods = { kind = function(_) return kind end }, {}
  for _, traits in ipairs({ ... }) do
    for name, getter in pairs(traits.fields or {}) do
      fields[name] = getter
    end
    for name, method in pairs(traits.methods or {}) do
      methods[name] = method
    end
  end
  return {
    __name = "luacpi." .. kind,
    __pairs = pairs_over(fields),
    __index = function(row, name)
      local getter = fields[name]
      if getter then
        return (getter(row))
      end
      return methods[name]
    end,
  }
end

---Getters for several fields that one call computes, after which the row keeps them.
---@param fields luacpi.Getters gains them
---@param names string[]
---@param compute fun(row: luacpi.Row): ...
function class.keep(fields, names, compute)
  for position, name in ipairs(names) do
    fields[name] = function(row)
      local values = { compute(row) }
      for index, kept in ipairs(names) do
        rawset(row, kept, values[index])
      end
      return values[position]
    end
  end
end

return class
