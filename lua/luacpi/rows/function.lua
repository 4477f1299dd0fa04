-- The rows of functions.
local call = require("luacpi.rows.call")
local class = require("luacpi.rows.class")
local code = require("luacpi.rows.code")
local costs = require("luacpi.rows.costs")
local functions = require("luacpi.analysis.functions")

---@param row luacpi.Row
---@return luacpi.FunctionFacts
local function facts(row)
  return row._scope.analysis.functions.all[row._id]
end

---@type luacpi.Getters
local fields = {
  func = function(row) return row end,
  name = function(row) return functions.name(facts(row)) end,
}

for _, name in ipairs({ "mangled", "address", "size", "stub" }) do
  fields[name] = function(row) return facts(row)[name] end
end

class.keep(fields, { "module" }, function(row)
  return row._scope:row("module", row._scope.analysis.modules.of[facts(row).module])
end)

class.keep(fields, { "file", "line" }, function(row)
  local func = facts(row)
  local lines = row._scope.analysis.lines
  local file, line, inlined = lines:at(func.module, func.address)
  local outermost = table.remove(lines:inlines_from(inlined))
  return outermost and outermost.call_file or file, outermost and outermost.call_line or line
end)

function fields.version(row)
  return row._scope.analysis.tables.modules:get(facts(row).module, "version") or 0
end

function fields.calls(row)
  local scope = row._scope
  return not scope.threads and row.executed and scope.analysis.calls.count[row._id] or nil
end

function fields.cycles_by_rank(row)
  return not row._scope.threads and row._scope.analysis.ranks:cycles_of(row._id) or nil
end

local methods = { callers = call.callers_of, scan = code.scan }

function methods.callees(row)
  return call.callees_along(row._scope, row._scope.analysis.calls.outgoing[row._id])
end

function methods._functions(row)
  return { row._id }
end

function methods._blocks(row)
  return row._scope:present(facts(row).blocks)
end

function methods._loops(row)
  return row._scope.analysis.loops[row._id].all
end

function methods._exact_total(row)
  return row.executed and row._scope.analysis.totals:of_function(row._id)
end

function methods._sampled_total(row, metric)
  return row._scope.analysis.stacks:of_function(row._scope, metric, row._id)
end

local own = { fields = fields, methods = methods }
return class.new("function", costs.at("function"), costs.total, code.small, own)
