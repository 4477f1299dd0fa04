-- Goes through many blocks or instructions without making a row for each. Nearly all of them drew
-- no sample, and then their costs follow from their counts. One row, a cursor, stands for each of
-- those in turn: it is given the common fields outright, and has its kind's getters for the rest.
local blocks = require("luacpi.analysis.blocks")
local collections = require("luacpi.collections")

local scan = {}

local COSTS = {
  "executed", "samples", "raw_samples", "cycles", "raw_cycles", "share", "cpi", "ipc", "cpi_error",
  "few_samples", "cpi_withheld", "events",
}
local GIVEN = collections.set("file line inlined " .. table.concat(COSTS, " "))

---@class luacpi.Scan
---@field scope luacpi.Scope
---@field kind "block"|"instruction"
---@field cursor table
---@field costs table<string|false, table<integer, table>> by why CPI is withheld, and by `executed`
---@field visit fun(row: table)
local Scan = {}
Scan.__index = Scan

---@param id integer
---@param executed integer
function Scan:set_costs(id, executed)
  local cursor = self.cursor
  local known = self.costs[cursor._withheld]
  local costs = known[executed]
  if not costs then
    local row = self.scope.rows[self.kind][id]
    costs = {}
    for index, name in ipairs(COSTS) do
      costs[index] = row[name]
    end
    known[executed] = costs
  end
  for index = 1, costs == cursor._costs and 0 or #COSTS do
    cursor[COSTS[index]] = costs[index]
  end
  cursor._costs = costs
end

---@param block integer
function Scan:block(block)
  local analysis, cursor = self.scope.analysis, self.cursor
  local address, length = analysis.blocks.address[block], analysis.blocks.length[block]
  self:set_costs(block, cursor.count * length)
  cursor._id, cursor.address, cursor.length = block, address, length
  cursor.file, cursor.line = analysis.lines:of(blocks.instruction(block, 1))
  self.visit(cursor)
end

---@param block integer
function Scan:instruction(block)
  local analysis, cursor, visit = self.scope.analysis, self.cursor, self.visit
  local all, lines, first = analysis.blocks, analysis.lines, blocks.instruction(block, 1)
  local module, address, span = all.module[block], all.address[block], all.span[block]
  local sizes, skipped, bytes = all.spans.lengths[span], all.skipped[block], all.spans.bytes[span]
  local before, is_described = all.spans.address[span] - 1, lines.described[module]
  self:set_costs(first, cursor.count)
  cursor.block = self.scope.rows.block[block]
  cursor.file, cursor.line, cursor.inlined = nil, nil, nil
  for index = 1, all.length[block] do
    local size = sizes:byte(skipped + index)
    cursor._id, cursor.address, cursor.size = first + index - 1, address, size
    cursor.bytes = bytes:sub(address - before, address - before + size - 1)
    if is_described then
      local file, line, inline = lines:at(module, address)
      cursor.file, cursor.line, cursor.inlined = file, line, lines:name_of(inline)
    end
    visit(cursor)
    address = address + size
  end
end

---@param func luacpi.Row
function Scan:through(func)
  local scope, cursor, rows = self.scope, self.cursor, self.scope.rows
  local sampled, step = scope:sampled_blocks(), self[self.kind]
  cursor.func, cursor.module, cursor._withheld = func, func.module, func.cpi_withheld or false
  for _, block in ipairs(func:_blocks()) do
    if not sampled[block] then
      cursor.count = scope.count[block]
      step(self, block)
    elseif self.kind == "block" then
      self.visit(rows.block[block])
    else
      for _, instruction in ipairs(rows.block[block]:_instructions()) do
        self.visit(rows.instruction[instruction])
      end
    end
  end
end

---@param scope luacpi.Scope
---@param kind "block"|"instruction"
---@return table
local function new_cursor(scope, kind)
  local class = require("luacpi.rows." .. kind)
  local get = class.__index
  return setmetatable({ _scope = scope, _costs = false }, {
    __name = class.__name,
    __pairs = class.__pairs,
    __index = function(cursor, name)
      if not GIVEN[name] then
        return get(cursor, name)
      end
    end,
  })
end

---@param scope luacpi.Scope
---@param kind "block"|"instruction"
---@param functions luacpi.Row[]
---@param filter luacpi.Filter?
---@return fun(): table?
function scan.rows(scope, kind, functions, filter)
  local self = setmetatable({ scope = scope, kind = kind, costs = collections.groups() }, Scan)
  self.cursor = new_cursor(scope, kind)
  self.visit = not filter and coroutine.yield or function(row)
    return filter and filter.passes(row) and coroutine.yield(row)
  end
  return coroutine.wrap(function()
    for _, func in ipairs(functions) do
      self:through(func)
    end
  end)
end

return scan
