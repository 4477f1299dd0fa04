-- The rows of source lines. The `_id` of one is the array of its instructions.
local blocks = require("luacpi.analysis.blocks")
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local collections = require("luacpi.collections")
local costs = require("luacpi.rows.costs")
local native = require("luacpi.native")

local line = {}

---@type luacpi.Getters
local fields = {
  module = function(row) return row.func.module end,
  file = function(row) return row._scope.analysis.lines:of(row._id[1]) end,
  line = function(row) return select(2, row._scope.analysis.lines:of(row._id[1])) end,
}

class.keep(fields, { "func" }, function(row)
  local scope, executed = row._scope, {}
  for _, instruction in ipairs(row._id) do
    local block = blocks.split(instruction)
    local func = scope.analysis.functions.of[block]
    executed[func] = (executed[func] or 0) + (scope.count[block] or 0)
  end
  return scope:row("function", native.sort(collections.keys(executed), "descending", executed)[1])
end)

local methods = {}

-- The row keeps its sums: that of a module without lines can hold a million instructions.
function methods._sum(row, metric)
  local scope, key = row._scope, "_sum of " .. metric
  local sum = rawget(row, key)
  for _, instruction in ipairs(sum == nil and row._id or {}) do
    local value = scope:instruction_sum(instruction, metric)
    sum = value and value + (sum or 0) or sum
  end
  row[key] = sum or false
  return sum or nil
end

function methods._instructions(row)
  local all, addresses = row._scope.analysis.blocks, {}
  for _, instruction in ipairs(row._id) do
    addresses[instruction] = all.address[blocks.split(instruction)]
  end
  return native.sort(row._id, "ascending", addresses)
end

local Line = class.new("line", costs.own, code.small, { fields = fields, methods = methods })

---@param scope luacpi.Scope
---@param instructions integer[]
---@return luacpi.Row[] # one for each module, file and line
function line.group(scope, instructions)
  local analysis, rows = scope.analysis, {}
  local known = collections.memo(collections.groups)
  for _, instruction in ipairs(instructions) do
    local module = analysis.modules.of[analysis.blocks.module[blocks.split(instruction)]]
    local file, number = analysis.lines:of(instruction)
    local of_file = known[module][file or false]
    local row = of_file[number or false]
    if not row then
      row = setmetatable({ _scope = scope, _id = {} }, Line)
      of_file[number or false], rows[#rows + 1] = row, row
    end
    table.insert(row._id, instruction)
  end
  return rows
end

return line
