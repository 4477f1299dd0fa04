-- The rows of blocks.
local blocks = require("luacpi.analysis.blocks")
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local costs = require("luacpi.rows.costs")

---@type luacpi.Getters
local fields = {
  count = function(row) return row._scope.count[row._id] end,
  module = function(row) return row.func.module end,
}

for _, name in ipairs({ "address", "size", "length" }) do
  fields[name] = function(row) return row._scope.analysis.blocks[name][row._id] end
end

function fields.func(row)
  return row._scope:row("function", row._scope.analysis.functions.of[row._id])
end

function fields.loop(row)
  local analysis = row._scope.analysis
  return row._scope:row("loop", analysis.loops[analysis.functions.of[row._id]].innermost[row._id])
end

function fields.ending(row)
  local ending = row._scope.analysis.blocks.ending[row._id]
  return ending == false and "none" or ending
end

class.keep(fields, { "file", "line" }, function(row)
  return row._scope.analysis.lines:of(blocks.instruction(row._id, 1))
end)

---@param row luacpi.Row
---@param edges fun(): integer?
---@param far_ends (integer|false)[]
---@return luacpi.Edge[]
local function neighbours(row, edges, far_ends)
  local scope, found = row._scope, {}
  local graph = scope.analysis.graph
  for edge in edges do
    local block, count = scope:row("block", far_ends[edge]), graph.count[edge]
    if count > 0 and (not scope.threads or (block.count or 0) > 0) then
      found[#found + 1] = {
        kind = graph.kind[edge],
        block = block,
        address = block.address,
        count = not scope.threads and count or nil,
      }
    end
  end
  return found
end

local methods = {}

function methods.successors(row)
  local graph = row._scope.analysis.graph
  return neighbours(row, graph:outgoing(row._id), graph.to)
end

function methods.predecessors(row)
  local graph = row._scope.analysis.graph
  return neighbours(row, graph:incoming(row._id), graph.from)
end

function methods.disassembly(row, texts, sizes)
  texts, sizes = texts or {}, sizes or {}
  row._scope.analysis.blocks:list_code(row._id, texts, sizes)
  return texts, sizes
end

function methods._blocks(row)
  return { row._id }
end

return class.new("block", costs.at("block"), code.small, { fields = fields, methods = methods })
