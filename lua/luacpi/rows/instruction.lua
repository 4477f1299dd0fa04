-- The rows of instructions.
local blocks = require("luacpi.analysis.blocks")
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local costs = require("luacpi.rows.costs")
local native = require("luacpi.native")

---@type luacpi.Getters
local fields = {
  block = function(row) return row._scope.rows.block[blocks.split(row._id)] end,
  func = function(row) return row.block.func end,
  module = function(row) return row.func.module end,
  loop = function(row) return row.block.loop end,
  count = function(row) return row._scope.count[blocks.split(row._id)] end,
  address = function(row) return row._scope.analysis.blocks:address_of(row._id) end,
  bytes = function(row) return row._scope.analysis.blocks:bytes_of(row._id) end,
  size = function(row) return row._scope.analysis.blocks:size_at(blocks.split(row._id)) end,
  file = function(row) return row._scope.analysis.lines:of(row._id) end,
  line = function(row) return select(2, row._scope.analysis.lines:of(row._id)) end,
}

function fields.inlined(row)
  local lines = row._scope.analysis.lines
  return lines:name_of((select(3, lines:of(row._id))))
end

function fields.inlines(row)
  local lines = row._scope.analysis.lines
  return lines:inlines_from(select(3, lines:of(row._id)))
end

-- Rows do not keep their disassembly, which would double the memory of an export.
local decoded = {}

---@param row luacpi.Row
local function decode(row)
  local bytes, text, category, loads, stores = row.bytes, nil, nil, nil, nil
  if bytes then
    text, category, loads, stores =
      native.disassemble(row._scope.analysis.runs.arch, bytes, row.address)
    text, category = text or "(unknown)", category or "unknown"
  end
  decoded.id, decoded.scope = row._id, row._scope
  decoded[1], decoded[2], decoded[3], decoded[4] = text, category, loads, stores
end

for position, name in ipairs({ "text", "category", "loads", "stores" }) do
  fields[name] = function(row)
    if decoded.id ~= row._id or decoded.scope ~= row._scope then
      decode(row)
    end
    return decoded[position]
  end
end

local methods = {}

function methods._sum(row, metric)
  return row._scope:instruction_sum(row._id, metric)
end

function methods._instructions(row)
  return { row._id }
end

return class.new("instruction", costs.own, code.small, { fields = fields, methods = methods })
