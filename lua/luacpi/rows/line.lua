-- The rows of source lines. The `_id` of one has the `blocks` that lie wholly in it, and its other
-- `instructions`. A module without lines is one row, which can hold a million instructions.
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
  file = function(row) return row._id.file end,
  line = function(row) return row._id.line end,
}

class.keep(fields, { "func" }, function(row)
  local scope, executed = row._scope, {}
  local function add(block, length)
    local func = scope.analysis.functions.of[block]
    executed[func] = (executed[func] or 0) + (scope.count[block] or 0) * length
  end
  for _, block in ipairs(row._id.blocks) do
    add(block, scope.analysis.blocks.length[block])
  end
  for _, instruction in ipairs(row._id.instructions) do
    add(blocks.split(instruction), 1)
  end
  return scope:row("function", native.sort(collections.keys(executed), "descending", executed)[1])
end)

local methods = {}

function methods._sum(row, metric)
  local scope, id = row._scope, row._id
  local sum = id[metric]
  if sum == nil then
    local by_block = scope:sums("block", metric)
    for _, block in ipairs(id.blocks) do
      sum = by_block[block] and by_block[block] + (sum or 0) or sum
    end
    for _, instruction in ipairs(id.instructions) do
      local value = scope:instruction_sum(instruction, metric)
      sum = value and value + (sum or 0) or sum
    end
    id[metric] = sum or false
  end
  return sum or nil
end

function methods._instructions(row)
  local all, addresses = row._scope.analysis.blocks, {}
  local ids = all:instructions_of(row._id.blocks)
  collections.extend(ids, row._id.instructions)
  for _, instruction in ipairs(ids) do
    addresses[instruction] = all.address[blocks.split(instruction)]
  end
  return native.sort(ids, "ascending", addresses)
end

local Line = class.new("line", costs.own, code.small, { fields = fields, methods = methods })

---@param scope luacpi.Scope
---@param block_ids integer[]
---@param instructions integer[] outside those blocks
---@return luacpi.Row[] # one for each module, file and line
function line.group(scope, block_ids, instructions)
  local analysis, rows = scope.analysis, {}
  local all, known = analysis.blocks, collections.memo(collections.groups)
  local function line_of(instruction)
    local module = analysis.modules.of[all.module[blocks.split(instruction)]]
    local file, number = analysis.lines:of(instruction)
    local of_file = known[module][file or false]
    local id = of_file[number or false]
    if not id then
      id = { file = file, line = number, blocks = {}, instructions = {} }
      of_file[number or false] = id
      rows[#rows + 1] = setmetatable({ _scope = scope, _id = id }, Line)
    end
    return id
  end
  for _, block in ipairs(block_ids) do
    if analysis.lines.described[all.module[block]] then
      for instruction = blocks.instruction(block, 1), all:last(block) do
        table.insert(line_of(instruction).instructions, instruction)
      end
    else
      table.insert(line_of(all:last(block)).blocks, block)
    end
  end
  for _, instruction in ipairs(instructions) do
    table.insert(line_of(instruction).instructions, instruction)
  end
  return rows
end

return line
