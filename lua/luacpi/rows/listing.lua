-- A list of rows in the making: the one place where --filter and `limit` apply.
local native = require("luacpi.native")
local simulated = require("luacpi.simulated")

local listing = {}

---@class luacpi.List
---@field scope luacpi.Scope
---@field rows any[]
---@field limit number
---@field filter luacpi.Filter?
---@field by string
local List = {}
List.__index = List

---@param scope luacpi.Scope
---@param options luacpi.Listing?
---@return luacpi.List
function listing.new(scope, options)
  options = options or {}
  local filter = not options.all and scope.analysis.filter or nil
  local list = { scope = scope, rows = {}, limit = options.limit or math.huge, filter = filter }
  list.by = (options.by == "executed" or simulated.BY_FIELD[options.by]) and options.by or "cycles"
  return setmetatable(list, List)
end

---@return boolean
function List:is_full()
  return #self.rows >= self.limit
end

---@param row luacpi.Row
---@param judged luacpi.Row? what the filter sees, if not the row
function List:offer(row, judged)
  if #self.rows < self.limit and (not self.filter or self.filter.passes(judged or row)) then
    self.rows[#self.rows + 1] = row
  end
end

---@param kind string
---@param ids any[]
---@return any[] rows
function List:take(kind, ids)
  local rows = self.scope.rows[kind]
  for _, id in ipairs(ids) do
    if self:is_full() then
      break
    end
    self:offer(rows[id])
  end
  return self.rows
end

---@param level luacpi.Level which is also the kind of row
---@param ids integer[]
---@return any[] rows the most expensive first
function List:take_ranked(level, ids)
  local first, second = self.scope:sums(level, self.by), self.scope:sums(level, "executed")
  return self:take(level, native.sort(ids, "descending", first, second))
end

---@generic T
---@param rows T[]
---@param first string the field to order by, from the highest
---@param second string
---@return T[] # a new array
function listing.ranked(rows, first, second)
  local order, firsts, seconds = {}, {}, {}
  for index, row in ipairs(rows) do
    order[index], firsts[index], seconds[index] = index, row[first] or 0, row[second] or 0
  end
  for position, index in ipairs(native.sort(order, "descending", firsts, seconds)) do
    order[position] = rows[index]
  end
  return order
end

---@param rows luacpi.Row[]
---@return any[] rows the most expensive first
function List:take_ranked_rows(rows)
  for _, row in ipairs(listing.ranked(rows, self.by, "executed")) do
    self:offer(row)
  end
  return self.rows
end

return listing
