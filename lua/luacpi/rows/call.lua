-- The rows of calls between functions, and of their sites. Calls see through PLT stubs.
local class = require("luacpi.rows.class")
local collections = require("luacpi.collections")
local costs = require("luacpi.rows.costs")
local listing = require("luacpi.rows.listing")
local native = require("luacpi.native")
local stubs = require("luacpi.analysis.stubs")

local call = {}

-- The `_id` of both kinds of row is an array of edges that leave one function.
local edges = { fields = {}, methods = {} }

function edges.fields.count(row)
  local scope = row._scope
  local is_counted = scope.analysis.runs.collectors.counts and not scope.threads
  return is_counted and collections.sum(row._id, scope.analysis.graph.count) or nil
end

function edges.fields.caller(row)
  local analysis = row._scope.analysis
  return row._scope:row("function", analysis.functions.of[analysis.graph.from[row._id[1]]])
end

---@param analysis luacpi.Analysis
---@param edge integer
---@return integer callee
---@return integer? stub
local function callee_of(analysis, edge)
  local func = analysis.functions.of[analysis.graph.to[edge]]
  local target = analysis.stubs.target[func]
  return target or func, target and func
end

function edges.fields.callee(row)
  return row._scope:row("function", (callee_of(row._scope.analysis, row._id[1])))
end

function edges.methods._exact_total(row)
  return row._scope.analysis.totals:beneath_calls(row.caller._id, row._id)
end

function edges.methods._sampled_total(row, metric)
  return row._scope.analysis.stacks:beneath_calls(row._scope, metric, row._id)
end

---@type luacpi.Getters
local site_fields = {
  address = function(row) return row.instruction.address end,
  tail = function(row) return row._scope.analysis.graph.kind[row._id[1]] ~= "call" end,
}

function site_fields.instruction(row)
  local analysis = row._scope.analysis
  return row._scope:row("instruction", analysis.blocks:last(analysis.graph.from[row._id[1]]))
end

function site_fields.via(row)
  return row._scope:row("function", select(2, callee_of(row._scope.analysis, row._id[1])))
end

local Site = class.new("site", costs.total, edges, { fields = site_fields })

---@param scope luacpi.Scope
---@param ids integer[] edges
---@param key_of fun(edge: integer): integer
---@param metatable metatable
---@return luacpi.Row[] # one for each key, in order of first appearance
local function group(scope, ids, key_of, metatable)
  local rows, by_key = {}, {}
  for _, edge in ipairs(ids) do
    local key = key_of(edge)
    if not by_key[key] then
      by_key[key] = setmetatable({ _scope = scope, _id = {} }, metatable)
      rows[#rows + 1] = by_key[key]
    end
    table.insert(by_key[key]._id, edge)
  end
  return rows
end

---@type luacpi.Getters
local call_fields = {
  calls = edges.fields.count,
  func = function(row) return row[row._end] end,
}

for _, name in ipairs({ "name", "module", "address" }) do
  call_fields[name] = function(row) return row.func[name] end
end

class.keep(call_fields, { "sites" }, function(row)
  local analysis, addresses = row._scope.analysis, {}
  for _, edge in ipairs(row._id) do
    addresses[edge] = analysis.blocks.address[analysis.graph.from[edge]]
  end
  native.sort(row._id, "ascending", addresses)
  return group(row._scope, row._id, function(edge) return addresses[edge] end, Site)
end)

local Call = class.new("call", costs.total, edges, { fields = call_fields })

---@param scope luacpi.Scope
---@param ids integer[] edges
---@param far_end "caller"|"callee"
---@param key_of fun(edge: integer): integer
---@return luacpi.Call[]
local function calls_along(scope, ids, far_end, key_of)
  local graph, ours = scope.analysis.graph, {}
  for _, edge in ipairs(ids) do
    local is_ours = not scope.threads or #scope:present({ graph.from[edge], graph.to[edge] }) == 2
    ours[#ours + 1] = is_ours and edge or nil
  end
  local rows = group(scope, ours, key_of, Call)
  for _, row in ipairs(rows) do
    row._end = far_end
  end
  if not rows[2] then -- which spares working out its totals
    return rows
  end
  return listing.ranked(listing.ranked(rows, "count", "count"), "total_cycles", "total_executed")
end

---@param scope luacpi.Scope
---@param ids integer[] edges that leave one function
---@return luacpi.Call[]
function call.callees_along(scope, ids)
  local analysis = scope.analysis
  local kept = stubs.without_bindings(analysis, ids)
  return calls_along(scope, kept, "callee", function(edge) return (callee_of(analysis, edge)) end)
end

---@param row luacpi.Row a function
---@return luacpi.Call[]
function call.callers_of(row)
  local analysis, ids = row._scope.analysis, {}
  local function caller_of(edge)
    return analysis.functions.of[analysis.graph.from[edge]]
  end
  for _, edge in ipairs(analysis.calls.incoming[row._id]) do
    local is_relayed = analysis.stubs.target[caller_of(edge)] == row._id
    ids[#ids + 1] = not is_relayed and not stubs.is_binding(analysis, edge) and edge or nil
  end
  for _, stub in ipairs(analysis.stubs.leading_to[row._id] or {}) do
    collections.extend(ids, analysis.calls.incoming[stub])
  end
  return calls_along(row._scope, ids, "caller", caller_of)
end

return call
