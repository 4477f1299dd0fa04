-- The rows of loops. The `_id` of one is its luacpi.LoopFacts.
local call = require("luacpi.rows.call")
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local collections = require("luacpi.collections")
local costs = require("luacpi.rows.costs")
local listing = require("luacpi.rows.listing")
local loops = require("luacpi.analysis.loops")
local native = require("luacpi.native")

---@type luacpi.Getters
local fields = {
  func = function(row) return row._scope:row("function", row._id.func) end,
  module = function(row) return row.func.module end,
  header = function(row) return row._scope:row("block", row._id.header) end,
  address = function(row) return row.header.address end,
  parent = function(row) return row._scope:row("loop", row._id.parent) end,
  depth = function(row) return row._id.depth end,
  irreducible = function(row) return row._id.irreducible end,
  invocations = function(row) return not row._scope.threads and row._id.invocations or nil end,
  line = function(row) return row.first_line end,
}

function fields.iterations(row)
  local scope, loop = row._scope, row._id
  if not scope.threads then
    return loop.iterations
  end
  return loop.iterations == scope.analysis.blocks.count[loop.header] and row.header.count or nil
end

function fields.iterations_per_invocation(row)
  return (row.invocations or 0) > 0 and row.iterations / row.invocations or nil
end

function fields.size(row)
  return collections.sum(loops.blocks(row._id), row._scope.analysis.blocks.length)
end

for _, metric in ipairs({ "cycles", "executed" }) do
  fields[metric .. "_per_iteration"] = function(row)
    local total, iterations = row["total_" .. metric], row.iterations
    local is_sound = metric == "executed" or not row.cpi_withheld
    return total and iterations and iterations > 0 and is_sound and total / iterations or nil
  end
end

class.keep(fields, { "file", "first_line", "last_line" }, function(row)
  local ids = loops.blocks(row._id)
  table.insert(ids, 1, row._id.header)
  return row._scope.analysis.lines:range_of(ids)
end)

local methods = {}

function methods._sum(row, metric)
  local sum = row._scope:loop_sum(row._id, metric)
  return sum ~= 0 and sum or nil
end

function methods._blocks(row)
  local ids = row._scope:present(loops.blocks(row._id))
  return native.sort(ids, "ascending", row._scope.analysis.blocks.address)
end

function methods._loops(row)
  local nest = loops.nest(row._id)
  table.remove(nest, 1)
  return nest
end

function methods._exact_total(row)
  return row._scope.analysis.totals:of_loop(row._id)
end

function methods._sampled_total(row, metric)
  return row._scope.analysis.stacks:of_loop(row._scope, metric, row._id)
end

function methods.children(row)
  local children = listing.new(row._scope, { all = true }):take("loop", row._id.children)
  return listing.ranked(children, "cycles", "executed")
end

function methods.without_children(row)
  if not row._id.children[1] then
    return row
  end
  local facts = setmetatable({ children = {}, whole = row._id }, { __index = row._id })
  return setmetatable({ _scope = row._scope, _id = facts }, getmetatable(row))
end

function methods.back_edges(row)
  local ids = collections.keys(collections.set(row._id.back_edges))
  native.sort(ids, "ascending", row._scope.analysis.blocks.address)
  return listing.new(row._scope, { all = true }):take("block", ids)
end

function methods.callees(row)
  return call.callees_along(row._scope, loops.calls(row._scope.analysis, row._id))
end

return class.new("loop", costs.own, costs.total, code.small, { fields = fields, methods = methods })
